import { formatDuration } from '../../duration.js';
import { UserError } from '../../errors.js';
import type { Series } from '../model.js';

/** Measurements in any order, at any spacing. NaN is a missing value. */
export interface Readings {
  readonly times: Float64Array;
  readonly values: Float64Array;
}

export interface Regular {
  readonly series: Series;
  /** The target as measured: NaN where a gap was filled, so that no model is scored on it. */
  readonly actual: Float64Array;
}

/** A gap of up to this many steps is filled, which keeps cycles in phase. A longer one is cut. */
const MAX_FILL = 12;

/**
 * Puts readings in order at one step. Gaps repeat the value before them, since interpolating would
 * let a model see the future.
 */
export function regularise(
  target: Readings,
  others: { cpu?: Readings; memory?: Readings },
  note: (text: string) => void,
): Regular {
  const { times, values } = inOrder(target, note);
  if (times.length < 2) throw new UserError('it holds fewer than two values.');
  const stepMs = usualStep(times);

  const grid: number[] = [];
  const actual: number[] = [];
  let cuts = 0;
  // A late sample followed by an early one is jitter, and leaves no gap.
  const stepsAt = (i: number): number =>
    Math.min(
      Math.round((times[i]! - times[i - 1]!) / stepMs),
      Math.round(((times[i + 1] ?? Infinity) - times[i - 1]!) / stepMs) - 1,
    );
  for (let i = 0; i < times.length; i++) {
    const missing = i === 0 ? 0 : stepsAt(i) - 1;
    if (missing > MAX_FILL) cuts++;
    for (let step = 1; step <= missing && missing <= MAX_FILL; step++) {
      grid.push(times[i - 1]! + step * stepMs);
      actual.push(NaN);
    }
    grid.push(times[i]!);
    actual.push(values[i]!);
  }
  const filled = grid.length - times.length;
  if (filled > 0) note(`filled ${filled} missing steps of ${formatDuration(stepMs)}, unscored`);
  if (cuts > 0) note(`cut out ${cuts} ${cuts > 1 ? 'gaps' : 'gap'} of over ${MAX_FILL} steps`);

  const gridTimes = Float64Array.from(grid);
  const align = (readings?: Readings): Float64Array | undefined =>
    readings && valuesAt(gridTimes, readings);
  return {
    series: {
      stepMs,
      times: gridTimes,
      target: valuesAt(gridTimes, { times, values }),
      cpu: align(others.cpu),
      memory: align(others.memory),
    },
    actual: Float64Array.from(actual),
  };
}

/** The latest reading at each time. Before its first reading, a series has that reading's value. */
export function valuesAt(at: Float64Array, readings: Readings): Float64Array {
  const { times, values } = inOrder(readings);
  let index = 0;
  return at.map((time) => {
    while (index + 1 < times.length && times[index + 1]! <= time) index++;
    return values[index]!;
  });
}

/** Sorted by time, without missing values, and with one value for each time. */
export function inOrder({ times, values }: Readings, note?: (text: string) => void): Readings {
  const isClean = (value: number, i: number): boolean =>
    !Number.isNaN(value) && (i === 0 || times[i]! > times[i - 1]!);
  if (values.every(isClean)) return { times, values };

  const present = [...times.keys()].filter((i) => !Number.isNaN(values[i]));
  present.sort((a, b) => times[a]! - times[b]!);
  const repeats = (index: number, at: number): boolean =>
    at > 0 && times[index] === times[present[at - 1]!];
  const kept = present.filter((index, at) => !repeats(index, at));
  const clashes = present.filter(
    (index, at) => repeats(index, at) && values[index] !== values[present[at - 1]!],
  );
  // A few are a clock change. Many are several hosts, or times that lost their seconds.
  if (clashes.length > present.length / 10) {
    throw new UserError(
      `${clashes.length} values share their time with another, first at ` +
        `${new Date(times[clashes[0]!]!).toISOString()}. Export one series, with full timestamps.`,
    );
  }
  if (clashes.length > 0) note?.(`left out ${clashes.length} values that repeat an earlier time`);
  return {
    times: Float64Array.from(kept, (i) => times[i]!),
    values: Float64Array.from(kept, (i) => values[i]!),
  };
}

/** The median spacing, rounded to whole seconds when it is that but for jitter. */
function usualStep(times: Float64Array): number {
  const spacings = times.subarray(1).map((time, i) => time - times[i]!);
  const median = spacings.sort()[(spacings.length - 1) >> 1]!;
  const seconds = 1000 * Math.round(median / 1000);
  return Math.abs(seconds - median) < median / 10 ? seconds : median;
}
