import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { aschFaults } from './asch-faults.js';
import { pick, type Operation, type Subject } from './subject.js';

const SIDE = '/api/chains/records';
const WRITE_SHARE = 0.02;
const SLOW_SHARE = 0.01;

const succeeded = (body: string): boolean => body.includes('"success":true');

function read(name: string, path: string, traits: Partial<Operation> = {}): Operation {
  const ledger = path.startsWith(SIDE) ? 'records' : 'main';
  return { name, path, ledger, kind: 'current', succeeded, ...traits };
}

const cached = { isCacheable: true };
const READS = [
  read('a balance', '/api/accounts/getBalance?address=A1'),
  read('an account', '/api/v2/accounts/A1'),
  read('a record', `${SIDE}/records/patient-1`),
  read('another record', `${SIDE}/records/patient-2`),
  read('a report', `${SIDE}/reports/daily`, cached),
  read('the side height', `${SIDE}/blocks/height`, cached),
  read('the main height', '/api/blocks/getHeight', cached),
  read('the newest block', '/api/blocks?limit=1&orderBy=height:desc', cached),
  read('an old block', '/api/v2/blocks/1', { ...cached, kind: 'fixed' }),
];

function write(path: string, tag: string): Operation {
  const body = JSON.stringify({ secret: 'a secret', type: 1000, args: ['writer', tag] });
  const headers = { 'content-type': 'application/json' };
  return read('a write', path, { kind: 'write', method: 'PUT', headers, body });
}

/** Simulated Asch nodes with a medical-records side chain, forging on slots. */
export async function startAschSubject(blockTime: number, count = 5): Promise<Subject> {
  const chain = new SimulatedChain({ blockTime, steady: true, height: 1000, recordsHeight: 600 });
  const fleet = await Promise.all(
    Array.from({ length: count }, (_, index) =>
      new SimulatedNode(chain, { name: `n${index + 1}`, logRequests: false }).start(),
    ),
  );
  const appliedWrites: string[] = [];
  for (const node of fleet) {
    node.onWrite = ({ transaction }) => appliedWrites.push(String(transaction.args[1]));
  }

  return {
    pool: {
      chain: 'asch',
      blockTime: `${blockTime}ms`,
      routes: [{ match: `GET ${SIDE}/reports/:name`, kind: 'read', cache: true }],
      nodes: fleet.map(({ name, url }) => ({ name, url })),
    },
    nodes: fleet.map(({ name }) => name),
    blockTime,
    faults: aschFaults(chain, fleet),
    appliedWrites,
    nextOperation(random, tag) {
      if (random() < WRITE_SHARE) {
        return write(pick(['/api/transactions', `${SIDE}/transactions/unsigned`], random), tag);
      }
      const operation = pick(READS, random);
      if (random() >= SLOW_SHARE) return operation;
      // Up to a block time and a half, so that blocks land while it runs.
      const headers = { 'x-sim-work': `${Math.ceil(1.5 * blockTime * random())}` };
      return { ...operation, name: `${operation.name}, slowly,`, headers };
    },
    async heal() {
      for (const ledger of [chain.main, chain.records]) {
        ledger.resume();
        // Each read of a record scans them all, which would slow a long run down.
        ledger.transactions.drop(() => true);
      }
      for (const node of fleet) {
        if (node.faults.answer === 'hang') await node.stop();
        node.heal();
        await node.start();
      }
    },
    async stop() {
      await Promise.all(fleet.map((node) => node.stop()));
    },
  };
}
