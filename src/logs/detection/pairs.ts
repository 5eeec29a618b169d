import type { PairRow, Sequence } from './model.js';
import { largest } from './statistics.js';

/** A gap is too long at this many times the longest that was seen. */
const GAP_MARGIN = 1.5;
const MIN_GAP_SAMPLES = 5;

/** Lists each two events that came in a row, with how often they did and their longest gap. */
export function learnPairs(sequences: readonly Sequence[]): PairRow[] {
  const rows = new Map<string, PairRow>();
  for (const { templates, times } of sequences) {
    for (let i = 1; i < templates.length; i++) {
      const [from, to] = [templates[i - 1]!, templates[i]!];
      const row = rows.get(`${from} ${to}`) ?? { from, to, count: 0, longestMs: 0 };
      row.count++;
      row.longestMs = Math.max(row.longestMs, times[i]! - times[i - 1]! || 0);
      rows.set(`${from} ${to}`, row);
    }
  }
  return [...rows.values()];
}

/** Looks up what normal logs did after an event. */
export class PairTable {
  /** The gap limit of the slowest pair. */
  readonly widestGapLimit: number;
  private readonly after = new Map<number, Map<number, PairRow>>();

  constructor(rows: readonly PairRow[]) {
    this.widestGapLimit = GAP_MARGIN * largest(rows.map(({ longestMs }) => longestMs));
    for (const row of rows.toSorted((a, b) => b.count - a.count)) {
      if (!this.after.has(row.from)) this.after.set(row.from, new Map());
      this.after.get(row.from)!.set(row.to, row);
    }
  }

  get(from: number, to: number): PairRow | undefined {
    return this.after.get(from)?.get(to);
  }

  /** The pairs that begin with this event, commonest first. */
  from(event: number): PairRow[] {
    return [...(this.after.get(event)?.values() ?? [])];
  }

  /** The longest normal gap between two events, before any slack for jitter. */
  gapLimit(from: number, to: number): number {
    const row = this.get(from, to);
    return row && row.count >= MIN_GAP_SAMPLES ? GAP_MARGIN * row.longestMs : Infinity;
  }
}
