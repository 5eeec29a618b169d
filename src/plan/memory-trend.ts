import { SLOT_MS } from './slots.js';

/** Under this, growth is more often a cache that is warming than a leak. */
const WATCHED_FROM = 0.7;
const PARTS = 6;
/** A smaller rise over a span may be noise. */
const LEAST_RISE = 0.03;
/** A trend is carried forward for at most this many times the span in which it was seen. */
const REACH = 3;
/** In milliseconds: spans for leaks that take minutes, an hour, some hours and days. */
const SPANS = [3, 12, 60, 360, 1440].map((minutes) => minutes * 60_000);
const RESTART_FALL = 0.25;
const FINE_MS = 3_600_000;
export const REMEMBERED_MS = 72 * 3_600_000;

export interface MemoryReading {
  readonly at: number;
  readonly memory: number;
}

/** Tells when one node's memory will reach its limit, if it is rising steadily. */
export class MemoryTrend {
  /** Every reading of the last hour, and one in five minutes for the last days. */
  private readonly fine: MemoryReading[] = [];
  private readonly coarse: MemoryReading[] = [];

  add(reading: MemoryReading): void {
    append(this.fine, reading, FINE_MS);
    if (Math.abs(reading.at - (this.coarse.at(-1)?.at ?? -Infinity)) >= SLOT_MS) {
      append(this.coarse, reading, REMEMBERED_MS);
    }
  }

  /** The Unix time at which memory will be full, by the shortest span that shows a trend. */
  fullAt(): number | undefined {
    const latest = this.fine.at(-1);
    if (!latest || latest.memory < WATCHED_FROM) return undefined;
    for (const span of SPANS) {
      const rise = steadyRise(span <= FINE_MS ? this.fine : this.coarse, latest, span);
      const left = rise && Math.max(0, 1 - latest.memory) / rise;
      const isNear = left !== undefined && left <= REACH * span;
      if (isNear && !this.isFamiliar(latest, span)) return Math.round(latest.at + left);
    }
    return undefined;
  }

  /** A host that was as full in the last days, and did not run out, is doing its usual work. */
  private isFamiliar({ at, memory }: MemoryReading, span: number): boolean {
    const earlier = this.coarse.filter((reading) => reading.at < at - span);
    const highest = Math.max(...earlier.map((reading) => reading.memory));
    // A sudden, deep fall was a restart, and the leak may be back.
    const wasRestarted = earlier.some(
      (reading, i) => reading.memory - (this.coarse[i + 1] ?? reading).memory > RESTART_FALL,
    );
    return memory <= highest && !wasRestarted;
  }
}

/** Readings from a clock that has since been set back are dropped, along with the old ones. */
function append(readings: MemoryReading[], reading: MemoryReading, keptMs: number): void {
  while (readings.length > 0 && readings.at(-1)!.at >= reading.at) readings.pop();
  readings.push(reading);
  while (readings[0]!.at <= reading.at - keptMs) readings.shift();
}

/**
 * The rise in a millisecond, when the lowest reading of each part of the span is over that of the
 * part before. Lowest readings see through garbage collection. A step, a rise that is levelling
 * off and one that a restart has undone are no trend.
 */
function steadyRise(
  readings: readonly MemoryReading[],
  latest: MemoryReading,
  span: number,
): number | undefined {
  if (latest.at - readings[0]!.at < 0.9 * span) return undefined;
  const floors = new Array<number>(PARTS).fill(Infinity);
  for (const { at, memory } of [...readings, latest]) {
    const part = PARTS - 1 - Math.floor(((latest.at - at) * PARTS) / span);
    if (part >= 0) floors[part] = Math.min(floors[part]!, memory);
  }
  const rises = floors.slice(1).map((floor, part) => floor - floors[part]!);
  if (!rises.every((rise) => rise > 0 && rise < Infinity)) return undefined;
  const median = rises.toSorted((a, b) => a - b)[rises.length >> 1]!;
  const isSteady = Math.min(...rises) >= median / 2 && rises.at(-1)! >= 0.75 * rises[0]!;
  return isSteady && median * PARTS >= LEAST_RISE ? (median * PARTS) / span : undefined;
}
