/** History is kept in slots of five minutes. `HOUR`, `DAY` and `WEEK` count slots. */
export const SLOT_MS = 300_000;
export const HOUR = 12;
export const DAY = 24 * HOUR;
export const WEEK = 7 * DAY;
export const HOUR_MS = HOUR * SLOT_MS;

/** One value for each slot up to the Unix time `end`. A slot that was not measured is NaN. */
export interface Slots {
  readonly end: number;
  readonly values: Float64Array;
}

/** What stands for an hour: its mean, or its busiest slot. */
export type Statistic = 'mean' | 'peak';

export function slotStart(time: number): number {
  return time - (time % SLOT_MS);
}

/** Lays one field of the rows out in the `length` slots before `end`. */
export function slotsOf<Field extends string>(
  rows: readonly Readonly<Record<Field | 'at', number>>[],
  field: Field,
  end: number,
  length: number,
): Slots {
  const values = new Float64Array(length).fill(NaN);
  // A typed array ignores a write outside its bounds.
  for (const row of rows) values[length + Math.floor((row.at - end) / SLOT_MS)] = row[field];
  return { end, values };
}

/** The statistic of the measured slots in the hour from `start`, or NaN when there is none. */
export function ofHour(values: Float64Array, start: number, statistic: Statistic): number {
  let [sum, count, peak] = [0, 0, -Infinity];
  for (let slot = Math.max(0, start); slot < start + HOUR; slot++) {
    const value = values[slot] ?? NaN;
    if (Number.isNaN(value)) continue;
    sum += value;
    count++;
    peak = Math.max(peak, value);
  }
  return statistic === 'peak' && count > 0 ? peak : sum / count;
}

/** The mean of the measured values between two indexes, from running sums. NaN when there is none. */
export function runningMeans(values: Float64Array): (from: number, to: number) => number {
  const sums = new Float64Array(values.length + 1);
  const counts = new Float64Array(values.length + 1);
  values.forEach((value, i) => {
    sums[i + 1] = sums[i]! + (value || 0);
    counts[i + 1] = counts[i]! + (Number.isNaN(value) ? 0 : 1);
  });
  return (from, to) => {
    const [start, end] = [Math.max(0, from), Math.max(0, to)];
    return (sums[end]! - sums[start]!) / (counts[end]! - counts[start]!);
  };
}

/** How many slots were measured. */
export function measuredSlots(values: Float64Array): number {
  return values.reduce((count, value) => count + (Number.isNaN(value) ? 0 : 1), 0);
}
