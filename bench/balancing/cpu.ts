import { chainvane } from '../contenders/chainvane.js';
import type { Running } from '../contenders/contender.js';
import { haproxy } from '../contenders/haproxy.js';
import { httpProxy, passThrough } from '../contenders/node-scripts.js';
import { nginx } from '../contenders/nginx.js';
import { barChart } from '../harness/charts.js';
import { table, verdict } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile, type Tally } from '../harness/tally.js';
import { Traffic, type Load } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import { balanceRead } from './queries.js';
import type { Benchmark } from './settings.js';

const RATE = 1500;
const WARM_UP_SECONDS = 12;
/** While a contender waits its turn, it closes its idle sockets and V8 drops compiled code. */
const REWARM_SECONDS = 4;

/** All the CPU that a balancer uses under a load, in microseconds for each request. */
export async function costOf(
  { process }: Running,
  traffic: Traffic,
  load: Load,
): Promise<{ micros: number; tally: Tally }> {
  const before = process.cpuMs();
  const { all } = await traffic.run(load);
  return { micros: ((process.cpuMs() - before) * 1000) / all.count, tally: all };
}

/** Contenders take turns, so that each has the machine to itself and all meet its moods. */
export const cpu: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, [4, 4, 4]);
    const load = { rate: RATE, seconds: 4, seed, query: balanceRead };
    const lanes = [];
    for (const contender of [
      chainvane(),
      httpProxy,
      passThrough,
      nginx(),
      haproxy({ agent: false }),
    ]) {
      const running = await contender.start(scope, fleet);
      const traffic = new Traffic(scope, [running.url]);
      await traffic.run({ ...load, seconds: 0 }, WARM_UP_SECONDS);
      const rounds: Awaited<ReturnType<typeof costOf>>[] = [];
      lanes.push({ name: contender.name, running, traffic, rounds });
    }
    for (let round = 0; round < (quick ? 1 : 3); round++) {
      for (const { running, traffic, rounds } of lanes) {
        await traffic.run({ ...load, seconds: REWARM_SECONDS });
        rounds.push(await costOf(running, traffic, load));
      }
    }

    const results = lanes.map(({ name, rounds }) => {
      const median = (of: (round: (typeof rounds)[number]) => number): number =>
        percentile(rounds.map(of), 0.5);
      const failed = rounds.reduce((total, { tally }) => total + tally.failed, 0);
      const p50 = median(({ tally }) => tally.p50);
      return { label: name, value: median(({ micros }) => micros), p50, failed };
    });
    const [ours = NaN, peer = NaN] = results.map(({ value }) => value);
    const rows = results.map(({ label, value, p50, failed }) => {
      return [label, value, (value / peer).toFixed(2), p50, failed];
    });
    const head = ['', 'CPU per request, µs', 'Ratio to http-proxy', 'p50, ms', 'Failed'];
    return {
      markdown: `${table(head, rows)}\n\nTarget, a ratio of 0.5 or less: ${verdict(ours <= peer / 2)}.`,
      chart: barChart('CPU per request in µs (lower is better)', [
        { label: `${RATE} small reads a second`, bars: results },
      ]),
    };
  });
