import { toFraction } from '../residual-load.js';
import { LeastSquares } from './algorithms/least-squares.js';

const OUTLOOK_HOURS = 6;
const STEP_MS = 300_000;
const HOUR = 12;
const DAY = 24 * HOUR;
const DAYS_RECALLED = 7;
/** How many five-minute rollups `outlook` can use. */
export const OUTLOOK_ROLLUPS = 2 * DAYS_RECALLED * DAY;
const INPUTS = 5;
/** The pull towards "as in the last hour" weighs as much as this many rows. */
const PENALTY_ROWS = 48;

type MeanBetween = (from: number, to: number) => number;

/**
 * Expected mean residual load for each of the coming hours, from five-minute rollups (`at` and
 * `now` in Unix milliseconds). Undefined when none is from the last hour. Each hour has its own
 * small regression on the recent level, the trend and the same hour of earlier days.
 */
export function outlook(
  rollups: readonly { at: number; residual: number }[],
  now: number,
  hours = OUTLOOK_HOURS,
): number[] | undefined {
  const end = OUTLOOK_ROLLUPS;
  const mean = meansOf(rollups, Math.ceil(now / STEP_MS) - end);
  if (Number.isNaN(mean(end - HOUR, end))) return undefined;

  const input = new Float64Array(INPUTS);
  const output = new Float64Array(1);
  return Array.from({ length: hours }, (_, hour) => {
    const ahead = hour * HOUR;
    const regression = new LeastSquares(INPUTS, 1);
    let rows = 0;
    // Every third origin is enough: neighbouring ones are near copies.
    for (let origin = end - ahead - HOUR; origin > 0; origin -= 3) {
      output[0] = mean(origin + ahead, origin + ahead + HOUR) - mean(origin - HOUR, origin);
      if (Number.isNaN(output[0])) continue;
      readInput(mean, origin, ahead, input);
      regression.add(input, output, 1);
      rows++;
    }
    regression.solve(PENALTY_ROWS / Math.max(1, rows));
    readInput(mean, end, ahead, input);
    regression.predict(input, output);
    return toFraction(mean(end - HOUR, end) + output[0]!);
  });
}

/** Each input is a difference from the last hour's mean, and 0 where history is missing. */
function readInput(mean: MeanBetween, origin: number, ahead: number, input: Float64Array): void {
  const level = mean(origin - HOUR, origin);
  let days = 0;
  let thenBefore = 0;
  let thenAfter = 0;
  for (let back = Math.ceil((ahead + HOUR) / DAY); back <= DAYS_RECALLED; back++) {
    const then = origin - back * DAY;
    const before = mean(then - HOUR, then);
    const after = mean(then + ahead, then + ahead + HOUR);
    if (Number.isNaN(before + after)) continue;
    days++;
    thenBefore += before;
    thenAfter += after;
  }
  input[0] = mean(origin - 2, origin) - level || 0;
  input[1] = mean(origin - 6 * HOUR, origin) - level;
  input[2] = mean(origin - DAY, origin) - level;
  input[3] = thenAfter / days - level || 0;
  input[4] = (thenAfter - thenBefore) / days || 0;
}

/** Means over ranges of five-minute slots, from running sums. A range with no rollup gives NaN. */
function meansOf(
  rollups: readonly { at: number; residual: number }[],
  firstSlot: number,
): MeanBetween {
  const sums = new Float64Array(OUTLOOK_ROLLUPS + 1);
  const counts = new Float64Array(OUTLOOK_ROLLUPS + 1);
  for (const { at, residual } of rollups) {
    const slot = Math.floor(at / STEP_MS) - firstSlot;
    if (slot < 0 || slot >= OUTLOOK_ROLLUPS) continue;
    sums[slot + 1]! += residual;
    counts[slot + 1]!++;
  }
  for (let slot = 1; slot < sums.length; slot++) {
    sums[slot]! += sums[slot - 1]!;
    counts[slot]! += counts[slot - 1]!;
  }
  return (from, to) => {
    const start = Math.max(0, from);
    const end = Math.max(0, to);
    return (sums[end]! - sums[start]!) / (counts[end]! - counts[start]!);
  };
}
