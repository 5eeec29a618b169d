import { SlidingWindow } from '../sliding-window.js';

/** The usual level is an upper quantile of this many values, so it holds while bursts fill most. */
const LEVEL_WINDOW = 120;
const LEVEL_QUANTILE = 0.75;
const RELEVEL_STEPS = 8;
/** A burst is a drop of about three times the noise, within these bounds. */
const LEAST_DROP = 0.15;
const SURE_DROP = 0.35;
/** It ends on falling to this share of its peak, which parts bursts that follow closely. */
const END_SHARE = 0.4;

/** A spell in which other work pulled a series of residual load well under its usual level. */
export interface Burst {
  /** When its first low sample ended, in Unix milliseconds. */
  readonly seenAt: number;
  /** Drop × milliseconds: up to `seenAt`, and in all. */
  readonly head: number;
  readonly area: number;
  /** Its deepest sample's drop. */
  readonly peak: number;
}

/**
 * When a burst began, to less than a sample. A sample is a mean, so a first one that shows 30% of
 * the job's `depth` means that the job began 0.3 samples before that one ended.
 */
export function startOf({ seenAt, head, peak }: Burst, depth = peak): number {
  return seenAt - head / Math.max(depth, peak);
}

/** Whether two bursts are near enough in size to be the same job. */
export function areAlike(area: number, other: number): boolean {
  return area < 2.2 * other && other < 2.2 * area;
}

export function quantile(sorted: ArrayLike<number>, share: number): number {
  return sorted[Math.round(share * (sorted.length - 1))]!;
}

/** Cuts a series into bursts. */
export class BurstDetector {
  level = 0;
  /** The burst that is under way, as far as it has got. */
  open: Burst | undefined;
  private readonly window = new SlidingWindow(LEVEL_WINDOW);
  private threshold = SURE_DROP;
  private lastDrop = 0;
  private seen = 0;

  constructor(private readonly stepMs: number) {}

  /** Returns the burst that this value ends, if any. */
  observe(value: number, at: number): Burst | undefined {
    this.window.push(value);
    if (this.seen++ % RELEVEL_STEPS === 0 || this.seen < RELEVEL_STEPS) this.relevel();
    const { open, lastDrop, stepMs } = this;
    const drop = (this.lastDrop = Math.max(0, this.level - value));
    if (!open) {
      // The sample before may hold the burst's first moments.
      const head = (lastDrop + drop) * stepMs;
      if (drop > this.threshold) this.open = { seenAt: at, head, area: head, peak: drop };
      return undefined;
    }
    const grown = { ...open, area: open.area + drop * stepMs, peak: Math.max(open.peak, drop) };
    const goesOn = drop > Math.max(this.threshold, END_SHARE * open.peak);
    this.open = goesOn ? grown : undefined;
    return goesOn ? undefined : grown;
  }

  /** After a gap in the samples, nothing is known of how a burst went on. */
  interrupt(): void {
    this.open = undefined;
    this.lastDrop = 0;
  }

  private relevel(): void {
    const sorted = this.window.values.toSorted();
    this.level = quantile(sorted, LEVEL_QUANTILE);
    // Noise is measured above the level, where bursts do not reach.
    const spread = quantile(sorted, 0.9) - this.level;
    this.threshold = Math.min(SURE_DROP, Math.max(LEAST_DROP, 6 * spread));
  }
}
