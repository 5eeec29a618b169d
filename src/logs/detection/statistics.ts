import type { Gaussian } from './model.js';

/** The share of normal sessions that each check may flag. */
const SESSION_ALARM_RATE = 0.001;
/** Keeps a perfectly regular log from making every wobble infinitely surprising. */
const MIN_DEVIATION = 0.01;

export function gaussianOf(values: readonly number[]): Gaussian {
  const meanOf = (each: (value: number) => number): number =>
    values.reduce((sum, value) => sum + each(value), 0) / Math.max(1, values.length);
  const mean = meanOf((value) => value);
  const deviation = Math.sqrt(meanOf((value) => (value - mean) ** 2));
  return { mean, deviation: Math.max(MIN_DEVIATION, deviation) };
}

export const largest = (values: readonly number[]): number =>
  values.reduce((a, b) => Math.max(a, b), 0);

/** The highest score among normal sequences, leaving out the share `rate` of them. */
export function highestNormal(scores: readonly number[], rate = SESSION_ALARM_RATE): number {
  return scores.toSorted((a, b) => b - a)[Math.floor(scores.length * rate)] ?? 0;
}

export function tally<T>(values: Iterable<T>): Map<T, number> {
  const counts = new Map<T, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return counts;
}

export const median = (values: readonly number[]): number =>
  Float64Array.from(values).sort()[values.length >> 1] ?? NaN;
