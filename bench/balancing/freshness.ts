import { seededRandom } from '../../src/random.js';
import { chainvane } from '../contenders/chainvane.js';
import { PEERS } from '../contenders/peers.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { Traffic } from '../harness/traffic.js';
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
