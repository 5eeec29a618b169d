import { seededRandom } from '../../src/random.js';
import { chainvane } from '../contenders/chainvane.js';
import { PEERS } from '../contenders/peers.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { Traffic } from '../harness/traffic.js';
import { costOf } from './cpu.js';
import { startModelledFleet } from './modelled-fleet.js';
import { recordRead } from './queries.js';
import type { Benchmark } from './settings.js';

const CORES = [3, 3, 3, 3, 3];

/** Reads that go back in time, while each node but the first drifts up to three blocks behind. */
export const stale: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const load = { rate: 100, seconds: quick ? 5 : 25, seed, query: recordRead };
    const rows = [chainvane(), ...PEERS].map(async (contender) => {
      const fleet = await startModelledFleet(scope, CORES, { blockTime: 1000 });
      const { url } = await contender.start(scope, fleet);
      const random = seededRandom(seed);
      scope.every(2000, () => {
        for (const { node } of fleet.upstreams.slice(1)) {
          node.records.fallBehind(random() < 0.5 ? 0 : Math.ceil(random() * 3));
        }
      });
      const { all } = await new Traffic(scope, [url]).run(load, 3);
      return [contender.name, all.count, all.stale, all.failed, all.p50, all.p99];
    });
    const head = ['', 'Reads', 'Went back in time', 'Failed', 'p50, ms', 'p99, ms'];
    return { markdown: table(head, await Promise.all(rows)) };
  });

/** What confirming an answer's height costs, when slots vouch for most answers and for none. */
export const probe: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const cases = [
      { title: 'Side chain keeps its slots', forging: 'slots' },
      { title: 'Side chain is overdue', forging: 'manual' },
    ] as const;
    const rows = cases.map(async ({ title, forging }) => {
      const fleet = await startModelledFleet(scope, CORES);
      if (forging === 'manual') fleet.chain.records.halt();
      const running = await chainvane().start(scope, fleet);
      const traffic = new Traffic(scope, [running.url]);
      const load = { rate: 150, seconds: quick ? 5 : 20, seed, query: recordRead };
      const received = (): number =>
        fleet.upstreams.reduce((total, { node }) => total + node.requestCount, 0);
      await traffic.run({ ...load, seconds: fleet.blockTime / 1000 + 1 });
      const before = received();
      const { micros, tally } = await costOf(running, traffic, load);
      const perRead = ((received() - before) / tally.count).toFixed(2);
      return [title, perRead, micros, tally.p50.toFixed(1), tally.p99.toFixed(1)];
    });
    const head = ['', 'Node requests per read', 'CPU per read, µs', 'p50, ms', 'p99, ms'];
    return { markdown: table(head, await Promise.all(rows)) };
  });
