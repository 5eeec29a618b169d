import { seededRandom, type Random } from '../../src/random.js';
import { chainvane } from '../contenders/chainvane.js';
import type { Contender } from '../contenders/contender.js';
import { nginx } from '../contenders/nginx.js';
import { PEERS } from '../contenders/peers.js';
import { barChart } from '../harness/charts.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { Traffic, type Query } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import { balanceRead, work } from './queries.js';
import type { Benchmark, Settings } from './settings.js';

const WARM_UP_SECONDS = 5;
const P99_LIMIT_MS = 500;
const [FIRST_RATE, STEP, STEPS] = [80, 1.2, 15];

function explorerQuery(random: Random, tip: number): Query {
  const pick = random();
  // Equal requests ask for equal work, since a header that differs is part of a cache's key.
  const always = (path: string, ms: number): Query => {
    return { path, headers: { 'x-sim-work': String(ms) }, ledger: 'main' };
  };
  if (pick < 0.35) return always('/api/blocks/getHeight', 5);
  if (pick < 0.5) return always('/api/v2/blocks?limit=10&orderBy=height:desc', 50);
  if (pick < 0.65) return { ...balanceRead(random), headers: work(random, 20) };
  // Interest in a block falls with its depth. A block cannot be stale, so it names no ledger.
  const depth = Math.floor(1000 ** random());
  const height = tip - depth;
  return { path: `/api/v2/blocks/${height}`, headers: work(seededRandom(height), 20) };
}

interface Climb {
  readonly label: string;
  /** The highest rate served within the limit. */
  readonly value: number;
  readonly reads: number;
  readonly stale: number;
}

/** Raises the rate step by step, until p99 has passed the limit twice in a row. */
function climb(contender: Contender, { quick, seed }: Settings): Promise<Climb> {
  return Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, [1, 1, 1], { blockTime: 2000 });
    fleet.upstreams.forEach(({ node }, index) => node.main.delay(index * 50));
    const traffic = new Traffic(scope, [(await contender.start(scope, fleet)).url]);
    const query = (random: Random): Query => explorerQuery(random, fleet.chain.main.height);
    await traffic.run({ rate: FIRST_RATE / 2, seconds: WARM_UP_SECONDS, seed: -seed, query });
    const result = { label: contender.name, value: 0, reads: 0, stale: 0 };
    for (let step = 0, misses = 0; step < STEPS && misses < 2; step++) {
      const rate = FIRST_RATE * STEP ** step;
      const { all } = await traffic.run({ rate, seconds: quick ? 2 : 4, seed: seed + step, query });
      misses = all.p99 > P99_LIMIT_MS ? misses + 1 : 0;
      if (misses === 0) result.value = rate;
      result.reads += all.count;
      result.stale += all.stale;
    }
    return result;
  });
}

export const explorer: Benchmark = async (settings) => {
  const caching = nginx(['/api/blocks', '/api/v2/blocks']);
  const [ours, cached, ...peers] = await Promise.all([
    climb(chainvane(), settings),
    climb(caching, settings),
    ...PEERS.map((peer) => climb(peer, settings)),
  ]);
  const bars = [ours, ...peers, cached];
  const rows = bars.map(({ label, value, reads, stale }) => [label, value, reads, stale]);
  return {
    markdown: table(['', 'Requests a second', 'Reads in all', 'Went back in time'], rows),
    chart: barChart('Requests a second from the same nodes (higher is better)', [
      { label: `p99 within ${P99_LIMIT_MS} ms`, bars },
    ]),
  };
};
