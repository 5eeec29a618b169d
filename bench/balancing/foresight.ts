import { chainvane } from '../contenders/chainvane.js';
import type { Contender } from '../contenders/contender.js';
import { haproxy } from '../contenders/haproxy.js';
import { nginx } from '../contenders/nginx.js';
import { figure, table, type Report } from '../harness/report.js';
import { percentile, type Tally } from '../harness/tally.js';
import { virtualRace } from '../virtual/virtual-race.js';
import { race, type Finisher } from './race.js';
import { minuteJobs, randomStalls, recurringStalls } from './scheduled-situations.js';
import type { Benchmark, Settings } from './settings.js';
import { briefStalls, calm, cheapAndHeavy, type Situation, takingTurns } from './situations.js';

const LEARNING_SECONDS = 180;
const SECONDS = 180;
const VIRTUAL_SEEDS = 5;

/** The default forecaster, then the last value, then the peers. Any node may take a write. */
export function forecastRivals(nodes: number): Contender[] {
  const pool = { writers: Array.from({ length: nodes }, (_, index) => `node-${index}`) };
  return [
    chainvane({ pool }),
    chainvane({ pool, name: 'With `last-value`', forecaster: 'last-value' }),
    nginx(),
    haproxy({ agent: false }),
  ];
}

export interface Measure {
  readonly label: string;
  readonly groups: readonly string[];
  readonly share: number;
}

function measure(tallies: ReadonlyMap<string, Tally>, { groups, share }: Measure): number {
  return percentile(
    groups.flatMap((group) => tallies.get(group)?.latencies ?? []),
    share,
  );
}

export const WRITES: Measure = { label: 'Writes, p99', groups: ['writes'], share: 0.99 };
export const READS: Measure = { label: 'Reads, p99', groups: ['reads'], share: 0.99 };
const QUICK_QUERIES: Measure = {
  label: 'Reads and writes, p99.9',
  groups: ['reads', 'writes'],
  share: 0.999,
};

export function compare(title: string, finishers: Finisher[], measures: Measure[]): Report {
  const rows = measures.map((it) => {
    const figures = finishers.map(({ groups }) => measure(groups, it));
    const [ours = NaN, lastValue = NaN, ...peers] = figures;
    const ratios = [lastValue, Math.min(...peers)].map((theirs) => (ours / theirs).toFixed(2));
    return [it.label, ...figures, ...ratios];
  });
  rows.push(['Failed', ...finishers.map(({ all }) => all.failed), '', '']);
  const head = [
    `${title}, ms`,
    ...finishers.map(({ name }) => name),
    '÷ `last-value`',
    '÷ best peer',
  ];
  return { markdown: table(head, rows) };
}

function afterLearning(situationOf: (seed: number) => Situation, measures: Measure[]): Benchmark {
  return async (settings) => {
    const situation = situationOf(settings.seed);
    const contenders = [...forecastRivals(situation.cores.length), haproxy({ agent: true })];
    const [warmUp, seconds] = settings.quick ? [5, 10] : [LEARNING_SECONDS, SECONDS];
    const finishers = await race(situation, contenders, settings, { warmUp, seconds });
    return compare(situation.title, finishers, measures);
  };
}

export const stalls = afterLearning(recurringStalls, [WRITES, READS]);
export const surprises = afterLearning(randomStalls, [WRITES, READS]);
export const jobs = afterLearning(minuteJobs, [
  QUICK_QUERIES,
  { label: 'Reports, p90', groups: ['reports'], share: 0.9 },
]);

async function virtualRow(
  situationOf: (seed: number) => Situation,
  it: Measure,
  { seed: first, quick }: Settings,
): Promise<string[]> {
  const ratios: number[] = [];
  for (let seed = first; seed < first + (quick ? 1 : VIRTUAL_SEEDS); seed++) {
    const run = { seed, warmUpSeconds: LEARNING_SECONDS, seconds: quick ? 60 : 600 };
    const withModel = async (forecaster: string): Promise<number> =>
      measure(await virtualRace(situationOf(seed), { ...run, forecaster }), it);
    ratios.push((await withModel('lof-arima-bp')) / (await withModel('last-value')));
  }
  const [least, median, most] = [0, 0.5, 1].map((share) => figure(percentile(ratios, share)));
  return [situationOf(first).title, it.label, `${median} (${least} to ${most})`];
}

/** The same comparison over more schedules than real time allows, with nothing hedged. */
export const schedules: Benchmark = async (settings) => {
  const plain = { label: 'p99', groups: [''], share: 0.99 };
  const jittery = (seed: number): Situation => ({
    ...recurringStalls(seed, 1),
    title: 'The same, up to 1 s early or late',
  });
  const cases: [(seed: number) => Situation, Measure][] = [
    [recurringStalls, WRITES],
    [jittery, WRITES],
    [randomStalls, WRITES],
    [minuteJobs, QUICK_QUERIES],
    [calm, plain],
    [() => takingTurns(), plain],
    [briefStalls, plain],
    [cheapAndHeavy, plain],
  ];
  const rows: string[][] = [];
  for (const [situationOf, it] of cases) rows.push(await virtualRow(situationOf, it, settings));
  return {
    markdown: table(['In virtual time', 'Measure', '÷ `last-value`: median (range)'], rows),
  };
};
