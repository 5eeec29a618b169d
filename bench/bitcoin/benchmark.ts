import { Pool } from 'undici';
import { seededRandom, type Random } from '../../src/random.js';
import type { Settings } from '../balancing/settings.js';
import { chainvane } from '../contenders/chainvane.js';
import type { Running, Site } from '../contenders/contender.js';
import { nginx } from '../contenders/nginx.js';
import { httpProxy } from '../contenders/node-scripts.js';
import { table, type Report } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { pick } from '../history/subject.js';
import { spend } from './coins.js';
import { RegtestNetwork } from './regtest-network.js';
import { AUTHORIZATION, type RegtestNode } from './regtest-node.js';

const BLOCKS = 20;
const TRANSACTIONS_PER_BLOCK = 200;
/** Few enough that a balancer with no limits stays within the nodes' work queues. */
const CLIENTS = 32;
const ROUNDS = 3;
/** Far more often than on a real chain, which is to the disadvantage of a cache. */
const NEW_BLOCK_MS = 1000;
/** With `-rest`, a node has a GET by which the other balancers are seen to be up. */
const NODE_ARGUMENTS = ['-txindex', '-rest'];

interface Block {
  readonly hash: string;
  readonly height: number;
  readonly tx: readonly string[];
}

type Workload = (
  blocks: readonly Block[],
  random: Random,
) => [method: string, ...params: unknown[]];

const WORKLOADS: Record<string, Workload> = {
  'Small uncached calls': (blocks, random) => [
    'gettxout',
    pick(pick(blocks, random).tx, random),
    0,
  ],
  "An explorer's mix": (blocks, random) => {
    // Half of all views are of the newest quarter of the blocks.
    const { hash, height, tx } = blocks.at(-1 - Math.floor(random() ** 2 * blocks.length)) as Block;
    const share = random();
    if (share < 0.15) return ['getblockcount'];
    if (share < 0.3) return ['getblockhash', height];
    if (share < 0.4) return ['getblockheader', hash];
    if (share < 0.6) return ['getblock', hash];
    if (share < 0.65) return ['getblock', hash, 2];
    if (share < 0.9) return ['getrawtransaction', pick(tx, random), 1];
    return share < 0.95 ? ['gettxout', pick(tx, random), 0] : ['getmempoolinfo'];
  },
};

async function fillBlocks(network: RegtestNetwork, miner: RegtestNode): Promise<Block[]> {
  const blocks = [];
  while (blocks.length < BLOCKS) {
    const sent = network.coins.splice(0, TRANSACTIONS_PER_BLOCK).map((coin) => spend(coin, 2).hex);
    const { hash } = await miner.call<{ hash: string }>('generateblock', 'raw(6a)', sent);
    blocks.push(await miner.call<Block>('getblock', hash));
  }
  await network.untilAgreed();
  return blocks;
}

/** Closed-loop clients. Gives the requests a second, and the balancer's CPU for each in µs. */
async function measure(
  { url, process }: Running,
  nextCall: () => ReturnType<Workload>,
  seconds: number,
): Promise<{ rate: number; micros: number }> {
  const pool = new Pool(url);
  const headers = { authorization: AUTHORIZATION, 'content-type': 'application/json' };
  const [start, cpuBefore] = [performance.now(), process.cpuMs()];
  let count = 0;
  const client = async (): Promise<void> => {
    for (; performance.now() - start < seconds * 1000; count++) {
      const [method, ...params] = nextCall();
      const body = JSON.stringify({ jsonrpc: '1.0', id: count, method, params });
      const response = await pool.request({ method: 'POST', path: '/', headers, body });
      const answer = Buffer.from(await response.body.arrayBuffer());
      if (response.statusCode !== 200) throw new Error(`${method}: ${answer.toString()}`);
    }
  };
  await Promise.all(Array.from({ length: CLIENTS }, client)).finally(() => pool.destroy());
  const rate = (1000 * count) / (performance.now() - start);
  return { rate, micros: (1000 * (process.cpuMs() - cpuBefore)) / count };
}

/** Chainvane, `http-proxy` and nginx in front of three real Litecoin nodes. */
export function bitcoin({ seed, quick }: Settings): Promise<Report> {
  return Scope.run(async (scope) => {
    const network = await RegtestNetwork.start({
      a: NODE_ARGUMENTS,
      b: NODE_ARGUMENTS,
      c: NODE_ARGUMENTS,
    });
    scope.defer(() => network.stop());
    const miner = network.node('a');
    const blocks = await fillBlocks(network, miner);
    scope.every(NEW_BLOCK_MS, () => void network.mine(miner).catch(() => undefined));

    const site: Site = {
      blockTime: NEW_BLOCK_MS,
      healthPath: '/rest/chaininfo.json',
      upstreams: network.nodes.map(({ name, origin }) => ({
        name,
        url: origin,
        cores: 4,
        onSample: () => undefined,
      })),
    };
    const nodes = network.nodes.map(({ name, url }) => ({ name, url }));
    const lanes = [];
    for (const contender of [
      chainvane({ pool: { chain: 'bitcoin', nodes } }),
      httpProxy,
      nginx(),
    ]) {
      lanes.push({ name: contender.name, running: await contender.start(scope, site) });
    }

    const rows = [];
    for (const [title, workload] of Object.entries(WORKLOADS)) {
      const results = lanes.map((lane) => ({
        ...lane,
        rates: [] as number[],
        costs: [] as number[],
      }));
      // The balancers take turns, after a round to warm up.
      for (let round = 0; round <= ROUNDS; round++) {
        for (const { running, rates, costs } of results) {
          const random = seededRandom(seed + round);
          const { rate, micros } = await measure(
            running,
            () => workload(blocks, random),
            quick ? 0.5 : 3,
          );
          if (round === 0) continue;
          rates.push(rate);
          costs.push(micros);
        }
      }
      for (const { name, rates, costs } of results) {
        rows.push([title, name, percentile(rates, 0.5), percentile(costs, 0.5)]);
      }
    }
    return { markdown: table(['', 'Balancer', 'Requests a second', 'CPU for each, µs'], rows) };
  });
}
