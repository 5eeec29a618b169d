import type { Random } from '../../src/random.js';
import { work } from '../balancing/queries.js';
import type { Benchmark, Settings } from '../balancing/settings.js';
import { chainvane } from '../contenders/chainvane.js';
import type { Contender } from '../contenders/contender.js';
import { nginx } from '../contenders/nginx.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import type { Tally } from '../harness/tally.js';
import { Traffic, type Query } from '../harness/traffic.js';
import { evmApi } from '../mock-nodes/evm-api.js';
import type { MockApi } from '../mock-nodes/mock-node.js';
import { startMockSite } from './fleet.js';
import { JSON_TYPE, uniqueCall } from './workloads.js';

const BLOCK_TIME = 250;
const LATE_MS = [0, 300, 450, 600, 900];
const READ_MS = 30;
const [BUSY_RATE, LIGHT_RATE] = [120, 10];

interface Result {
  readonly tally: Tally;
  /** How far the block that was read lay below the chain's tip, on average. */
  readonly behind: number;
}

function read(random: Random): Query {
  const headers = { ...JSON_TYPE, ...work(random, READ_MS) };
  return { method: 'POST', path: '/', headers, body: uniqueCall(), ledger: 'main' };
}

/** Each contender has a fleet of its own, and the same requests. */
function run(contender: Contender, rate: number, { quick, seed }: Settings): Promise<Result> {
  return Scope.run(async (scope) => {
    const [warmUp, seconds] = quick ? [4, 6] : [10, 30];
    let countsFrom = Infinity;
    const gaps: number[] = [];
    const api: MockApi = (request, node) => {
      const answer = evmApi(request, node);
      const counts = request.headers['x-sim-work'] !== undefined && performance.now() > countsFrom;
      if (counts && answer.height) gaps.push(node.copy.ledger.height - answer.height);
      return answer;
    };
    const chain = { blockTime: BLOCK_TIME, forging: 'slots', height: 100_000 } as const;
    const site = await startMockSite(scope, LATE_MS.length, chain, api);
    site.mocks.forEach((node, index) => {
      node.cores = [0, 0];
      node.copy.delay(LATE_MS[index] ?? 0);
    });
    const { url } = await contender.start(scope, site);
    countsFrom = performance.now() + warmUp * 1000;
    const { all } = await new Traffic(scope, [url]).run(
      { rate, seconds, seed, query: read },
      warmUp,
    );
    return { tally: all, behind: gaps.reduce((sum, gap) => sum + gap, 0) / gaps.length };
  });
}

/** A chain whose blocks come faster than they spread. Chainvane is not told the block time. */
export const fastChain: Benchmark = async (settings) => {
  const ours = (name: string, pool = {}): Contender =>
    chainvane({ name, forecaster: 'none', pool: { chain: 'evm', blockTime: undefined, ...pool } });
  const contenders = [ours('Chainvane'), ours('Chainvane, `copies: 1`', { copies: 1 }), nginx()];
  const rows = [];
  for (const rate of [BUSY_RATE, LIGHT_RATE]) {
    const results = await Promise.all(contenders.map((one) => run(one, rate, settings)));
    for (const [index, { tally, behind }] of results.entries()) {
      const { p50, p99, stale, failed } = tally;
      rows.push([contenders[index]?.name ?? '', rate, p50, p99, stale, failed, behind.toFixed(2)]);
    }
  }
  const head = ['', 'Reads a second', 'p50, ms', 'p99, ms', 'Backwards', 'Failed', 'Blocks behind'];
  return { markdown: table(head, rows) };
};
