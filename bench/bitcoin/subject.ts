import { setTimeout as sleep } from 'node:timers/promises';
import { field } from '../../src/chains/answer.js';
import { seededRandom } from '../../src/random.js';
import type { Fault, Operation, ReadOperation, Subject, Workload } from '../history/subject.js';
import { spend, type Coin } from './coins.js';
import { RegtestNetwork } from './regtest-network.js';
import type { RegtestNode } from './regtest-node.js';

const resultOf = (body: string): unknown => field(JSON.parse(body), 'result');

function rpc(method: string, ...params: unknown[]): Operation {
  const body = JSON.stringify({ id: 1, method, params });
  return { name: method, ledger: 'main', method: 'POST', path: '/', body };
}

/** A read whose result shows the height that the node had. */
function read(operation: Operation, heightOf: (result: unknown) => number): ReadOperation {
  return {
    ...operation,
    succeeded: (body) => resultOf(body) !== null,
    heightOf: (body) => heightOf(resultOf(body)),
  };
}

async function workloadOf({ coins }: RegtestNetwork, node: RegtestNode): Promise<Workload> {
  const fundedAt = await node.call<number>('getblockcount');
  const genesis = await node.call('getblockhash', 0);
  const unspent = coins.shift() as Coin;
  const above = (result: unknown): number => Number(field(result, 'confirmations')) - 1;
  return {
    cached: [read(rpc('getblockcount'), Number), read(rpc('getblockheader', genesis), above)],
    uncached: (random) =>
      random() < 0.5
        ? read(rpc('getblockchaininfo'), (result) => Number(field(result, 'blocks')))
        : read(rpc('gettxout', unspent.txid, unspent.index), (result) => fundedAt + above(result)),
    write() {
      const { hex, txid } = spend(coins.pop() as Coin);
      return {
        ...rpc('sendrawtransaction', hex),
        idOf: (body) => (resultOf(body) === txid ? txid : undefined),
      };
    },
  };
}

/** Three real Litecoin peers, of which the last mines at random moments. */
export async function startBitcoinSubject(blockTime: number): Promise<Subject> {
  const network = await RegtestNetwork.start({ a: [], b: [], c: ['-txindex'] });
  const miner = network.node('c');
  const workload = await workloadOf(network, miner);
  /** Set during a partition: the node on its other side, and how many blocks it mines for each. */
  let rival: { node: RegtestNode; pace: number } | undefined;
  const stopping = new AbortController();
  const mining = (async () => {
    const random = seededRandom(1);
    while (!stopping.signal.aborted) {
      await network.mine(miner);
      if (rival) await network.mine(rival.node, Math.floor(rival.pace + random()));
      await sleep(-Math.log(1 - random()) * blockTime);
    }
  })();

  const ofOne = (name: string, start: (node: RegtestNode) => unknown): Fault => ({
    name,
    strikes: 'one',
    start: ([struck = '']) => start(network.node(struck)),
  });
  const partition = (pace: number) => async (node: RegtestNode) => {
    await network.isolate(node);
    await network.mine(node, Math.floor(pace));
    rival = { node, pace };
  };

  return {
    // The block time is left at its default of ten minutes.
    pool: { chain: 'bitcoin', nodes: network.nodes.map(({ name, url }) => ({ name, url })) },
    nodes: network.nodes.map(({ name }) => name),
    blockTime,
    workload,
    faults: [
      ofOne('lags', (node) => network.isolate(node)),
      ofOne('mines less work behind a partition', partition(0.4)),
      // When the partition ends, the other two reorganise to its branch.
      { ...ofOne('mines more work behind a partition', partition(2)), mayFall: true },
      ofOne('is killed', (node) => node.stop('SIGKILL')),
      ofOne('restarts', (node) => node.stop('SIGTERM')),
    ],
    appliedWrites: () => [],
    forger: () => miner.name,
    async isInChain(_, id) {
      const found = await miner.call('getrawtransaction', id, 1).catch(() => undefined);
      return Number(field(found, 'confirmations')) > 0;
    },
    // A transaction that a reorg puts back into a mempool is not announced again.
    async expirePools() {
      for (const node of network.nodes) if (node !== miner) await node.dropMempool();
      await network.connect();
    },
    async heal() {
      rival = undefined;
      await network.connect();
      await network.untilAgreed();
    },
    async stop() {
      stopping.abort();
      await mining.finally(() => network.stop());
    },
  };
}
