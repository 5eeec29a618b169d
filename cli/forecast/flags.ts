import { Option, type Command } from 'commander';
import { UserError } from '../../src/errors.js';
import type { Dataset, InputChoices } from '../../src/forecast/input/datasets.js';
import type { FitSettings, ModelOptions } from '../../src/forecast/model.js';
import { MODEL_FLAGS } from '../../src/forecast/flags.js';
import { segmentEnds } from '../../src/forecast/score.js';
import { FORECAST_STEPS } from '../../src/health/module.js';
import { duration, numberWhere, wholeNumber } from '../flag-values.js';

/** What `backtest` and `train` have in common. Each model's own flags come along too. */
export type ForecastFlags = InputChoices & {
  readonly horizon: number;
  readonly segments?: number;
  readonly period?: { steps: number } | { ms: number };
  readonly seed: number;
  readonly budget?: number;
  readonly json?: boolean;
} & Readonly<Record<string, unknown>>;

const MAX_HORIZON = 512;
const total = numberWhere((value) => value > 0, 'Give a number over 0, such as 8.');
const MODEL_OPTIONS = MODEL_FLAGS.map(({ flag, help }) => new Option(flag, help));

export function addForecastFlags(command: Command): Command {
  command
    .option('--target <column>', 'what to forecast (default: residual load, from CPU and memory)')
    .option('--node <name>', 'read only this node or host')
    .option('--horizon <steps>', 'steps to forecast', wholeNumber(1, MAX_HORIZON), FORECAST_STEPS)
    .option(
      '--segments <base>',
      'forecast the mean load over segments of b, b, 2b, 4b, … steps',
      wholeNumber(1, MAX_HORIZON),
    )
    .option('--period <length>', "period of Q's naive forecast, such as 288 or 1d", period)
    .option('--budget <duration>', 'time that each training may take, such as 90s', duration)
    .option('--seed <number>', 'seed for whatever is random', wholeNumber(0, 2 ** 32 - 1), 1)
    .option('--json', 'print JSON')
    .optionsGroup('Files:')
    .option('--time <column>', 'the time column')
    .option('--step <duration>', 'the time between rows that have no times', duration)
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .addOption(new Option('--date-order <order>', 'how to read 4/1/2019').choices(['dmy', 'mdy']));
  for (const [flag, about, amount] of [
    ['cpu', 'the CPU column', 'cores'],
    ['memory', 'the memory column, or none', 'GB'],
  ] as const) {
    const unit = new Option(`--${flag}-unit <unit>`, 'its unit').choices(['percent', 'fraction']);
    command
      .option(`--${flag} <column>`, about)
      .addOption(unit.conflicts(`${flag}Total`))
      .option(`--${flag}-total <amount>`, `the host's total, for a column in ${amount}`, total)
      .addOption(new Option(`--${flag}-is <part>`, 'the part it shows').choices(['used', 'free']));
  }
  command
    .optionsGroup('Stored history:')
    .option('--rollups', 'read five-minute means instead of one-second samples')
    .optionsGroup('Models:');
  for (const option of MODEL_OPTIONS) command.addOption(option);
  return command;
}

export function fitSettings(flags: ForecastFlags, dataset: Dataset): FitSettings {
  const { horizon, segments, period } = flags;
  const { stepMs } = dataset.series;
  if (period && 'ms' in period) requireTimes(dataset);
  if (segments && segmentEnds(segments, horizon).at(-1) !== horizon) {
    const fits = [2, 4, 8].map((times) => times * segments).join(', ');
    throw new UserError(`with --segments ${segments}, --horizon must be one of ${fits}, …`);
  }
  const steps = period && ('steps' in period ? period.steps : Math.round(period.ms / stepMs));
  if (steps === 0) throw new UserError('--period is shorter than one step.');
  return {
    horizon,
    segmentBase: segments,
    period: steps,
    seed: flags.seed,
    budgetMs: flags.budget,
    options: modelOptions(flags),
  };
}

/** The models' own flags that were typed. A `--no-` flag that was not typed reads as true. */
export function modelOptions(flags: ForecastFlags): ModelOptions {
  const keys = MODEL_OPTIONS.map((option) => option.attributeName());
  const given = keys.filter((key) => key in flags && flags[key] !== true);
  return Object.fromEntries(given.map((key) => [key, flags[key]]));
}

export function requireTimes({ isUntimed }: Dataset): void {
  if (isUntimed) throw new UserError('it has no times. Give --step, such as --step 1s.');
}

function period(text: string): ForecastFlags['period'] {
  return /^\d+$/.test(text) ? { steps: Number(text) } : { ms: duration(text) };
}
