/** The upper bound of each bucket, in milliseconds. */
export const BOUNDS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, Infinity];

/** A histogram that is cheap enough to update on every request. */
export class Durations {
  /** Each duration is counted in one bucket alone. */
  readonly counts = BOUNDS_MS.map(() => 0);
  totalMs = 0;

  add(ms: number): void {
    let bucket = 0;
    while (ms > (BOUNDS_MS[bucket] as number)) bucket++;
    (this.counts[bucket] as number)++;
    this.totalMs += ms;
  }
}

/** Interpolates within a bucket. The last has no upper bound, so it gives its lower one. */
export function quantile(counts: readonly number[], fraction: number): number | null {
  let rank = fraction * counts.reduce((sum, count) => sum + count, 0);
  for (const [bucket, count] of counts.entries()) {
    const [low = 0, high = Infinity] = [BOUNDS_MS[bucket - 1], BOUNDS_MS[bucket]];
    if (count > 0 && rank <= count) {
      return high === Infinity ? low : low + ((high - low) * rank) / count;
    }
    rank -= count;
  }
  return null;
}
