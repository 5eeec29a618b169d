import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { pick, type Operation, type Subject } from '../history/subject.js';
import { cosmosApi, TENDERMINT } from './cosmos-api.js';
import { evmApi } from './evm-api.js';
import { EMITTERS } from './evm-chain.js';
import { examplePool } from './example-pool.js';
import { mockFaults } from './mock-faults.js';
import { startMockNodes, type MockApi } from './mock-node.js';

/** What differs from one chain's history run to another's. */
export interface Dialect {
  readonly api: MockApi;
  readonly pool: () => Record<string, unknown>;
  /** `tag` is unique, and so keeps a read out of the cache. */
  readonly reads: (tag: string) => Operation[];
  readonly write: (tag: string) => Operation;
}

const WRITE_SHARE = 0.02;
const SLOW_SHARE = 0.01;
const NODES = 5;
const cached = { isCacheable: true };

function rpc(method: string, params: unknown[], traits: Partial<Operation> = {}): Operation {
  return {
    name: method,
    kind: 'current',
    ledger: 'main',
    method: 'POST',
    path: '/',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ jsonrpc: '2.0', id: 1, method, params }),
    succeeded: (body) => /"result":[^n].*\}$/.test(body),
    ...traits,
  };
}

function get(path: string, traits: Partial<Operation> = {}): Operation {
  const succeeded = (body: string): boolean => /^\{"b.*[}\]]\}$/.test(body);
  return { name: path, kind: 'current', ledger: 'main', path, succeeded, ...traits };
}

export const evmDialect: Dialect = {
  api: evmApi,
  pool: () => ({ chain: 'evm', routes: [{ match: 'eth_sendTransaction', kind: 'write' }] }),
  reads: (tag) => [
    rpc('eth_call', [{ data: tag }, 'latest']),
    rpc('eth_call', [{ data: tag }]),
    rpc('eth_getBalance', [EMITTERS[0], 'latest'], cached),
    rpc('eth_blockNumber', [], cached),
    rpc('eth_gasPrice', [], cached),
    rpc('eth_getLogs', [{}], cached),
    rpc('eth_getBlockByNumber', ['latest', false], cached),
    rpc('eth_getBlockByNumber', ['0x1', false], { ...cached, kind: 'fixed' }),
  ],
  write: (tag) => rpc('eth_sendTransaction', [{ data: tag }], { kind: 'write' }),
};

export const cosmosDialect: Dialect = {
  api: cosmosApi,
  // Mock nodes fork and roll back, which real Cosmos nodes never do.
  pool: () => ({ ...examplePool('cosmos.yaml'), finalityDepth: 10 }),
  reads: () => [
    get('/cosmos/bank/v1beta1/balances/cosmos1a'),
    get('/cosmos/bank/v1beta1/balances/cosmos1b'),
    get(`${TENDERMINT}/blocks/latest`, cached),
    get(`${TENDERMINT}/blocks/1`, { ...cached, kind: 'fixed' }),
  ],
  write: (tag) => get('/cosmos/tx/v1beta1/txs', { kind: 'write', method: 'POST', body: tag }),
};

export async function startMockSubject(dialect: Dialect, blockTime: number): Promise<Subject> {
  const ledger = new SimulatedChain({ blockTime, height: 1000 }).main;
  const fleet = await startMockNodes(NODES, ledger, dialect.api);
  const appliedWrites: string[] = [];
  for (const node of fleet) {
    node.onRequest = ({ body }) => appliedWrites.push(...(/applied:[\w-]+/.exec(body) ?? []));
  }
  const nodes = fleet.map(({ name, url }) => ({ name, url }));
  return {
    pool: { ...dialect.pool(), blockTime: `${blockTime}ms`, nodes },
    nodes: fleet.map(({ name }) => name),
    blockTime,
    faults: mockFaults(ledger, fleet, blockTime),
    appliedWrites,
    nextOperation(random, tag) {
      if (random() < WRITE_SHARE) return dialect.write(`applied:${tag}`);
      const read = pick(dialect.reads(tag), random);
      const work = random() < SLOW_SHARE ? Math.ceil(1.5 * blockTime * random()) : 0;
      return { ...read, headers: { ...read.headers, 'x-sim-work': `${work}` } };
    },
    async heal() {
      ledger.forgeEarly(0);
      for (const node of fleet) {
        if (node.faults.hangs) await node.stop();
        node.faults = {};
        node.copy.heal();
        await node.start();
      }
    },
    async stop() {
      await Promise.all(fleet.map((node) => node.stop()));
    },
  };
}
