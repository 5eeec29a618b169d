import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { FaultyFleet } from '../history/ledger-faults.js';
import type { Subject, Workload } from '../history/subject.js';
import { cosmosApi } from './cosmos-api.js';
import { evmApi } from './evm-api.js';
import { examplePool } from './example-pool.js';
import { mockFaults } from './mock-faults.js';
import { startMockNodes, type MockApi } from './mock-node.js';
import { AGREED_BALANCE, AGREED_METHOD, cosmosWorkload, evmWorkload } from './workloads.js';

/** What differs from one chain's history run to another's. */
export interface Dialect {
  readonly api: MockApi;
  readonly pool: () => Record<string, unknown>;
  readonly workload: Workload;
}

export const evmDialect: Dialect = {
  api: evmApi,
  pool: () => ({
    chain: 'evm',
    routes: [
      { match: 'eth_sendTransaction', kind: 'write' },
      { match: AGREED_METHOD, agree: 2 },
    ],
  }),
  workload: evmWorkload,
};

export const cosmosDialect: Dialect = {
  api: cosmosApi,
  pool() {
    const pool = examplePool('cosmos.yaml');
    const routes = [{ match: AGREED_BALANCE, agree: 2 }, ...(pool.routes as object[])];
    // Mock nodes fork and roll back, which real Cosmos nodes never do.
    return { ...pool, routes, finalityDepth: 10 };
  },
  workload: cosmosWorkload,
};

export async function startMockSubject(
  { api, pool, workload }: Dialect,
  blockTime: number,
  count = 5,
): Promise<Subject> {
  const ledger = new SimulatedChain({ blockTime, height: 1000 }).main;
  const nodes = await startMockNodes(count, ledger, api);
  const fleet = new FaultyFleet(nodes, ({ copy }) => [copy], blockTime);
  const applied: string[] = [];
  for (const node of nodes) {
    node.onRequest = ({ body }) => applied.push(...(/applied:[\w-]+/.exec(body) ?? []));
  }
  const urls = nodes.map(({ name, url }) => ({ name, url }));
  return {
    pool: { ...pool(), blockTime: `${blockTime}ms`, nodes: urls },
    nodes: nodes.map(({ name }) => name),
    blockTime,
    workload,
    faults: [...fleet.faults(), ...mockFaults(fleet)],
    appliedWrites: () => applied,
    isInChain: (_, id) => fleet.isInChain(id),
    heal: () =>
      fleet.heal((node) => {
        node.faults = {};
        node.copy.heal();
      }),
    stop: () => fleet.stop(),
  };
}
