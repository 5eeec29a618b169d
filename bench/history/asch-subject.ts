import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { aschFaults } from './asch-faults.js';
import { AGREED, aschWorkload, SIDE } from './asch-workload.js';
import { FaultyFleet } from './ledger-faults.js';
import type { Subject } from './subject.js';

const ROUTES = [
  { match: `GET ${SIDE}/reports/:name`, kind: 'read', cache: true },
  { match: `GET ${AGREED}`, agree: 2 },
  { match: `GET ${SIDE}/records/:patient`, deterministic: true },
];

/** Simulated Asch 1.4 nodes with a side chain of medical records. One forges, and the rest poll. */
export async function startAschSubject(blockTime: number, count = 5): Promise<Subject> {
  const chain = new SimulatedChain({ blockTime, height: 1000, recordsHeight: 600 });
  const nodes = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      new SimulatedNode(chain, { name: `n${index + 1}`, logRequests: false }).start(),
    ),
  );
  const fleet = new FaultyFleet(nodes, ({ main, records }) => [main, records], blockTime);
  return {
    pool: {
      chain: 'asch',
      blockTime: `${blockTime}ms`,
      routes: ROUTES,
      nodes: nodes.map(({ name, url }) => ({ name, url })),
    },
    nodes: nodes.map(({ name }) => name),
    blockTime,
    workload: aschWorkload,
    faults: [...fleet.faults(), ...aschFaults(chain, fleet)],
    appliedWrites() {
      const taken = nodes.flatMap(({ writes }) =>
        writes.map(({ transaction }) => transaction.args),
      );
      return taken.filter(([signer]) => signer === 'node-signed').map(([, tag]) => String(tag));
    },
    forger: () => (nodes.find((node) => node.forges('main')) as SimulatedNode).name,
    isInChain: (_, id) => fleet.isInChain(id),
    heal: () => fleet.heal((node) => node.heal()),
    stop: () => fleet.stop(),
  };
}
