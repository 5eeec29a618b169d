import { Option, type Command } from 'commander';
import { UserError } from '../../src/errors.js';
import type { InputChoices } from '../../src/forecast/input/datasets.js';
import type { FitSettings } from '../../src/forecast/model.js';
import { MODEL_FLAGS } from '../../src/forecast/flags.js';
import { segmentEnds } from '../../src/forecast/score.js';
import { FORECAST_STEPS } from '../../src/health/module.js';
import { duration, wholeNumber } from '../flag-values.js';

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
const MODEL_OPTIONS = MODEL_FLAGS.map(({ flag, help }) => new Option(flag, help));

export function addForecastFlags(command: Command): Command {
  command
    .option('--target <column>', 'what to forecast; residual comes from cpu and memory', 'residual')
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
    .optionsGroup('CSV files:')
    .option('--time <column>', 'the time column')
    .option('--cpu <column>', 'the CPU column')
    .option('--memory <column>', 'the memory column')
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .addOption(new Option('--date-order <order>', 'how to read 4/1/2019').choices(['dmy', 'mdy']))
    .optionsGroup('Stored history:')
    .option('--node <name>', 'read only this node')
    .option('--rollups', 'read five-minute means instead of one-second samples')
    .optionsGroup('Models:');
  for (const option of MODEL_OPTIONS) command.addOption(option);
  return command;
}

export function fitSettings(flags: ForecastFlags, stepMs: number): FitSettings {
  const { horizon, segments, period } = flags;
  if (segments && segmentEnds(segments, horizon).at(-1) !== horizon) {
    const fits = [2, 4, 8].map((times) => times * segments).join(', ');
    throw new UserError(`with --segments ${segments}, --horizon must be one of ${fits}, …`);
  }
  const steps = period && ('steps' in period ? period.steps : Math.round(period.ms / stepMs));
  if (steps === 0) throw new UserError('--period is shorter than one step.');
  const given = MODEL_OPTIONS.map((option) => option.attributeName()).filter((key) => key in flags);
  return {
    horizon,
    segmentBase: segments,
    period: steps,
    seed: flags.seed,
    budgetMs: flags.budget,
    options: Object.fromEntries(given.map((key) => [key, flags[key]])),
  };
}

function period(text: string): ForecastFlags['period'] {
  return /^\d+$/.test(text) ? { steps: Number(text) } : { ms: duration(text) };
}
