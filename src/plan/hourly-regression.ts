import { LeastSquares } from '../forecast/algorithms/least-squares.js';
import { DAY, HOUR, runningMeans, WEEK } from './slots.js';

/** Forecasts are made from every third slot, as neighbouring origins are near copies. */
export const ORIGIN_STEP = 3;
export const ORIGINS_IN_HOUR = HOUR / ORIGIN_STEP;
const INPUTS = 9;
/** The pull towards "as in the last hour" weighs as much as this many rows. */
const PENALTY_ROWS = 24;
const ROWS_BETWEEN_SOLVES = 6 * ORIGINS_IN_HOUR;

/** A series, with what the forecasters read from it. */
export interface HourlyHistory {
  readonly values: Float64Array;
  /** The statistic of the hour that starts at each slot. */
  readonly hours: Float64Array;
  /** `ORIGIN_STEP` apart. The last is the end of the series. */
  readonly origins: readonly number[];
}

/**
 * Forecasts the hour that starts `lead` hours after each origin, by ridge regression on the recent
 * level, the trend and the same hour of earlier days. Each forecast is fitted only on hours that
 * had ended by its origin, so that past forecasts show the error to expect.
 */
export function hourlyRegression(history: HourlyHistory): (lead: number) => Float64Array {
  const { values, hours, origins } = history;
  const mean = runningMeans(values);
  const meanOfHours = runningMeans(hours);
  const input = new Float64Array(INPUTS);
  const output = new Float64Array(1);

  /** Each input is a difference from the last hour, which it returns, or 0 where history is missing. */
  const readInput = (origin: number, start: number): number => {
    const level = hours[origin - HOUR] ?? mean(0, origin);
    let [days, thenBefore, thenAfter] = [0, 0, 0];
    for (let back = DAY; back <= WEEK && back + HOUR <= origin; back += DAY) {
      const [before, after] = [hours[origin - back - HOUR]!, hours[start - back]!];
      if (Number.isNaN(before + after)) continue;
      days++;
      thenBefore += before;
      thenAfter += after;
    }
    input[0] = values[origin - 1]! - level || 0;
    input[1] = mean(origin - 3, origin) - level || 0;
    input[2] = mean(origin - HOUR, origin) - level || 0;
    input[3] = meanOfHours(origin - 4 * HOUR, origin - HOUR + 1) - level || 0;
    input[4] = meanOfHours(origin - DAY, origin - HOUR + 1) - level || 0;
    input[5] = thenAfter / days - level || 0;
    input[6] = (thenAfter - thenBefore) / days || 0;
    input[7] = hours[start - WEEK]! - level || 0;
    input[8] = hours[start - WEEK]! - hours[origin - WEEK - HOUR]! || 0;
    return level;
  };

  return (lead) => {
    const regression = new LeastSquares(INPUTS, 1);
    let [rows, solvedAt] = [0, 0];
    return Float64Array.from(origins, (origin, i) => {
      const ended = origin - HOUR;
      const change = hours[ended]! - readInput(ended - lead * HOUR, ended);
      if (!Number.isNaN(change)) {
        output[0] = change;
        regression.add(input, output, 1);
        rows++;
      }
      if (rows >= solvedAt + ROWS_BETWEEN_SOLVES || i === origins.length - 1) {
        regression.solve(PENALTY_ROWS / Math.max(1, rows));
        solvedAt = rows;
      }
      const level = readInput(origin, origin + lead * HOUR);
      regression.predict(input, output);
      return level + output[0]!;
    });
  };
}
