import { UserError } from '../../errors.js';
import { ROUTING_STEPS } from '../../health/module.js';
import { isLiveLoad, type Dataset } from '../input/datasets.js';
import type { FitSettings, ForecastMethod } from '../model.js';
import type { Errors } from '../score.js';
import {
  measureErrors,
  naiveForecasts,
  originsFrom,
  qualityOf,
  segmentEnds,
  segmentError,
} from '../score.js';
import { sliceSeries } from '../series.js';

export interface Score extends Errors {
  readonly q: number;
  readonly msse?: number;
  /** MAE as a multiple of the last value's, which compares across files and units. */
  readonly relativeMae: number;
  /** The same over the steps that routing reads. Only for what the balancer forecasts. */
  readonly routingMae?: number;
  readonly origins: number;
  readonly seconds: number;
  readonly summary?: string;
}

export interface Trial {
  readonly score: Score;
  readonly origins: readonly number[];
  readonly forecasts: readonly Float64Array[];
}

/** Forecasts are held in memory, at eight bytes a value. */
const MAX_FORECAST_VALUES = 2e7;

/** Every origin in the last `test` share of the series. */
export function testOrigins(
  { series }: Dataset,
  test: number,
  { horizon, period = 1 }: Pick<FitSettings, 'horizon' | 'period'>,
): number[] {
  const { length } = series.target;
  // The nudge keeps rounding, as in 1 − 0.9, from moving the split.
  const split = Math.floor(length * (1 - test) + 1e-9);
  const origins = originsFrom(split, length, horizon);
  if (split < 1 || origins.length === 0) {
    throw new UserError(
      `its ${length} values give ${split} to train on and ${length - split} to test on, too few ` +
        `for a horizon of ${horizon}. Give more data, or change --test or --horizon.`,
    );
  }
  if (period > split) {
    throw new UserError(`--period is ${period} steps, but the training part has only ${split}.`);
  }
  if (origins.length * horizon > MAX_FORECAST_VALUES) {
    throw new UserError(
      `${origins.length} origins × ${horizon} steps is over the limit of 20 million forecast ` +
        'values. Lower --test or --horizon.',
    );
  }
  return origins;
}

function ratio({ mae }: Errors, naive: Errors): number {
  return mae === naive.mae ? 1 : mae / naive.mae;
}

/** Trains on what precedes the first origin, and scores a forecast from each. */
export async function backtest(
  dataset: Dataset,
  origins: readonly number[],
  method: ForecastMethod,
  settings: FitSettings,
): Promise<Trial> {
  const { series, actual } = dataset;
  const started = performance.now();
  const forecaster = await method.fit(sliceSeries(series, 0, origins[0]), settings);
  const forecasts = await forecaster.forecast(series, origins);
  forecaster.dispose?.();
  const seconds = (performance.now() - started) / 1000;

  const { horizon, period, segmentBase } = settings;
  const naive = (lag?: number): Errors =>
    measureErrors(actual, origins, naiveForecasts(series.target, origins, horizon, lag));
  const errors = measureErrors(actual, origins, forecasts);
  const lastValue = naive();
  const routingSteps = Math.min(ROUTING_STEPS, horizon);
  const routingMae = (): number => {
    const nearest = forecasts.map((forecast) => forecast.subarray(0, routingSteps));
    const lastValues = naiveForecasts(series.target, origins, routingSteps);
    return ratio(
      measureErrors(actual, origins, nearest),
      measureErrors(actual, origins, lastValues),
    );
  };
  const score = {
    ...errors,
    q: qualityOf(errors, period ? naive(period) : lastValue),
    msse:
      segmentBase &&
      segmentError(series.target, origins, forecasts, segmentEnds(segmentBase, horizon)),
    relativeMae: ratio(errors, lastValue),
    routingMae: isLiveLoad(dataset) ? routingMae() : undefined,
    origins: origins.length,
    seconds,
    summary: forecaster.summary,
  };
  return { score, origins, forecasts };
}
