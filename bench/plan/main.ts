import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { Command } from 'commander';
import { runProgram } from '../../cli/run-program.js';
import { groupBy } from '../../src/forecast/input/columns.js';
import { readDatasets } from '../../src/forecast/input/datasets.js';
import { DAY, SLOT_MS, slotsOf, slotStart, type Slots } from '../../src/forecast/plan/slots.js';
import { table, tidy } from '../harness/report.js';
import { compare, replay } from './replay.js';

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

interface Options {
  readonly training: boolean;
  readonly networks: boolean;
}

async function readSlots(file: string, target: string): Promise<Slots> {
  const [dataset] = await readDatasets(file, { target });
  const rows = Array.from(dataset!.actual, (value, i) => ({
    at: dataset!.series.times[i]!,
    value,
  }));
  const means = groupBy(
    rows.filter(({ value }) => !Number.isNaN(value)),
    ({ at }) => slotStart(at),
  ).map(([at, own]) => ({
    at,
    value: own.reduce((sum, { value }) => sum + value, 0) / own.length,
  }));
  const end = means.at(-1)!.at + SLOT_MS;
  return slotsOf(means, 'value', end, (end - means[0]!.at) / SLOT_MS);
}

async function run(data: string, { training, networks }: Options): Promise<void> {
  const rows = [];
  for (const [folder, target] of Object.entries(TRACES)) {
    const [results, forecasters] = [[], []] as [ReturnType<typeof compare>[], string[]];
    for (const file of readdirSync(join(data, folder)).filter((name) => name.includes('.csv'))) {
      const slots = await readSlots(join(data, folder, file), target);
      const split = Math.floor(TEST_FROM * slots.values.length);
      const [from, to] = training ? [2 * DAY, split] : [split, slots.values.length];
      const hours = await replay(slots, from, to, networks);
      results.push(...POOL_SIZES.map((size) => compare(hours, size)));
      forecasters.push(...hours.map(({ forecaster }) => forecaster));
    }
    const total = (by: 'plan' | 'rule', of: 'shortHours' | 'nodeHours'): number =>
      results.reduce((sum, result) => sum + result[by][of], 0);
    rows.push([
      folder,
      POOL_SIZES.length * forecasters.length,
      String(total('plan', 'shortHours')),
      String(total('rule', 'shortHours')),
      (total('plan', 'nodeHours') / total('rule', 'nodeHours')).toFixed(3),
      groupBy(forecasters, (name) => name)
        .map(([name, own]) => `${name} ${own.length}`)
        .join(', '),
    ]);
  }
  const head = [
    'Traces',
    'Hours',
    'Short: plan',
    'Short: last hour',
    'Node-hours, plan ÷ rule',
    'Served by',
  ];
  console.log(await tidy(table(head, rows)));
}

await runProgram(
  new Command('plan')
    .description('Replays the capacity plan on public traces, against sizing for the last hour.')
    .argument('<data>', `a folder that holds ${Object.keys(TRACES).join(', ')}`)
    .option('--training', 'replay the first four fifths instead of the last', false)
    .option('--no-networks', 'leave BiLSTM and BC-LSTM out')
    .action(run),
);
