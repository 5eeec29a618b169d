export function percentile(values: readonly number[], share: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.max(0, Math.ceil(share * sorted.length) - 1)] ?? NaN;
}

/** What clients saw. */
export class Tally {
  /** Milliseconds from when each request was due. A failure counts as endless. */
  readonly latencies: number[] = [];
  failed = 0;
  /** Answers from an older block than one that had arrived before the request was sent. */
  stale = 0;

  get count(): number {
    return this.latencies.length;
  }

  get p50(): number {
    return percentile(this.latencies, 0.5);
  }

  get p99(): number {
    return percentile(this.latencies, 0.99);
  }
}
