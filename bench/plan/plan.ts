import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../../src/errors.js';
import { groupBy } from '../../src/forecast/input/columns.js';
import { readDatasets } from '../../src/forecast/input/datasets.js';
import { DAY, SLOT_MS, slotsOf, slotStart, type Slots } from '../../src/plan/slots.js';
import type { Benchmark } from '../balancing/settings.js';
import { table } from '../harness/report.js';
import { compare, replay, type ReplayedHour, type Sized } from './replay.js';

/** Each folder of traces, and the column that stands for demand. */
const TRACES = {
  'host/alibaba2018-machines-5min': 'cpu',
  'host/alibaba2018-cluster-10s': 'cpu',
  'host/google2011-machine-5min': 'cpu',
  'host/google2019-cluster-5min': 'cpu',
  qps: 'request',
};
const POOL_SIZES = [5, 10, 20];
const TEST_FROM = 0.8;
const HEAD = [
  'Traces',
  'Hours',
  'Short: plan',
  'Short: last hour',
  'Node-hours ÷ last hour',
  'Served by, 1 to 8 hours ahead',
];

/**
 * Replays the capacity plan on the last fifth of public traces, against sizing for the last hour.
 * A quick run takes the day before that fifth, and so may be used for tuning.
 */
export const plan: Benchmark = async ({ data, quick }) => {
  if (data === undefined) throw new UserError('plan needs --data, a folder of public traces');
  const rows = [];
  for (const [folder, target] of Object.entries(TRACES)) {
    const replays: ReplayedHour[][] = [];
    for (const file of readdirSync(join(data, folder)).filter((name) => name.includes('.csv'))) {
      for (const slots of await readSlots(join(data, folder, file), target)) {
        const { length } = slots.values;
        const split = Math.floor(TEST_FROM * length);
        replays.push(
          await (quick ? replay(slots, split - DAY, split) : replay(slots, split, length)),
        );
      }
    }
    rows.push([folder, ...summary(replays)]);
  }
  return { markdown: table(HEAD, rows) };
};

function summary(replays: readonly ReplayedHour[][]): string[] {
  const results = replays.flatMap((hours) => POOL_SIZES.map((size) => compare(hours, size)));
  const total = (by: 'plan' | 'rule', of: keyof Sized): number =>
    results.reduce((sum, result) => sum + result[by][of], 0);
  const hours = replays.flat();
  const served = hours.flatMap(({ forecasters }) => forecasters);
  const shares = groupBy(served, (name) => name).map(
    ([name, own]) => `${name} ${Math.round((100 * own.length) / served.length)}%`,
  );
  return [
    ...[
      POOL_SIZES.length * hours.length,
      total('plan', 'shortHours'),
      total('rule', 'shortHours'),
    ].map(String),
    (total('plan', 'nodeHours') / total('rule', 'nodeHours')).toFixed(3),
    shares.join(', '),
  ];
}

/** Five-minute means of the values that were measured. */
async function readSlots(file: string, target: string): Promise<Slots[]> {
  return (await readDatasets(file, { target })).map(({ actual, series: { times } }) => {
    const rows = Array.from(times, (at, i) => ({ at, value: actual[i] ?? NaN }));
    const measured = rows.filter(({ value }) => !Number.isNaN(value));
    const means = groupBy(measured, ({ at }) => slotStart(at)).map(([at, own]) => ({
      at,
      value: own.reduce((sum, { value }) => sum + value, 0) / own.length,
    }));
    const starts = means.map(({ at }) => at);
    const end = Math.max(...starts) + SLOT_MS;
    return slotsOf(means, 'value', end, (end - Math.min(...starts)) / SLOT_MS);
  });
}
