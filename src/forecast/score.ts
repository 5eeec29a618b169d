/** Errors averaged over all origins and steps. MAPE and RMSPE are percentages. */
export interface Errors {
  readonly mae: number;
  readonly mse: number;
  readonly rmse: number;
  /** Relative errors leave out actual values of zero, and are NaN when there is no other. */
  readonly mape: number;
  readonly rmspe: number;
}

type Forecasts = readonly ArrayLike<number>[];

/** Every origin from `first` on whose whole horizon lies within `length` values. */
export function originsFrom(first: number, length: number, horizon: number): number[] {
  return Array.from({ length: Math.max(0, length - horizon - first + 1) }, (_, i) => first + i);
}

/** An actual value of NaN was never measured, and is left out. */
export function measureErrors(
  actual: Float64Array,
  origins: readonly number[],
  forecasts: Forecasts,
): Errors {
  let [count, absolute, squared, nonZero, relative, relativeSquared] = [0, 0, 0, 0, 0, 0];
  for (const [i, origin] of origins.entries()) {
    const forecast = forecasts[i]!;
    for (let step = 0; step < forecast.length; step++) {
      const value = actual[origin + step]!;
      if (Number.isNaN(value)) continue;
      const error = Math.abs(forecast[step]! - value);
      count++;
      absolute += error;
      squared += error ** 2;
      if (value === 0) continue;
      nonZero++;
      relative += error / Math.abs(value);
      relativeSquared += (error / value) ** 2;
    }
  }
  return {
    mae: absolute / count,
    mse: squared / count,
    rmse: Math.sqrt(squared / count),
    mape: (100 * relative) / nonZero,
    rmspe: 100 * Math.sqrt(relativeSquared / nonZero),
  };
}

/** The latest known value a whole number of periods earlier, or else the last value. */
export function naiveForecasts(
  values: Float64Array,
  origins: readonly number[],
  horizon: number,
  period = 1,
): Float64Array[] {
  return origins.map((origin) => {
    const lag = origin >= period ? period : 1;
    return new Float64Array(horizon).map((_, step) => values[origin - lag + (step % lag)]!);
  });
}

/** Q: 1 is as good as the naive forecast, 0 is perfect and 2 is the worst. */
export function qualityOf(errors: Errors, naive: Errors): number {
  const relative = (key: keyof Errors): number => {
    const sum = errors[key] + naive[key];
    return sum > 0 ? (2 * errors[key]) / sum : 1;
  };
  return 0.6 * relative('rmse') + 0.2 * relative('mae') + 0.2 * relative('mape');
}

/** Where the segments of `b, b, 2b, 4b, …` steps end. */
export function segmentEnds(base: number, horizon: number): number[] {
  const ends: number[] = [];
  for (let end = base; end <= horizon; end *= 2) ends.push(end);
  return ends;
}

/** MSSE: the squared error of each segment's mean, weighted by the segment's length. */
export function segmentError(
  actual: Float64Array,
  origins: readonly number[],
  forecasts: Forecasts,
  ends: readonly number[],
): number {
  let total = 0;
  for (const [i, origin] of origins.entries()) {
    let start = 0;
    for (const end of ends) {
      let sum = 0;
      for (let step = start; step < end; step++)
        sum += forecasts[i]![step]! - actual[origin + step]!;
      total += sum ** 2 / (end - start);
      start = end;
    }
  }
  return total / (origins.length * ends.at(-1)!);
}
