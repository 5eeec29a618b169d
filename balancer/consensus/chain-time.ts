import type { Head } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';

/** Block timestamps are whole seconds. */
const RESOLUTION_MS = 1000;
const FRESH_FOR_BLOCKS = 3;
const GAPS_KEPT = 15;
const GAPS_TO_MEASURE = 5;
/** Until the block time is measured, no height is called absurd that this pace could reach. */
const FASTEST_BLOCK_MS = 50;
const LONGEST_BLOCK_IN_BUDGET_MS = 12_000;
const PROPAGATION_MS = 2000;

export interface TimeSource {
  readonly clock: Clock;
  /** The configured block time. */
  readonly firstGuess: number;
  /** How far most nodes' clocks are ahead of ours. */
  readonly fleetOffset: number;
  readonly hasRandomGaps: boolean;
}

/** One ledger's pace, and the age of its blocks, although any one clock may be wrong. */
export class ChainTime {
  private measured: number | undefined;
  private readonly gaps: number[] = [];
  private last: { height: number; at: number } | undefined;

  constructor(private readonly source: TimeSource) {}

  get now(): number {
    return this.source.clock.now();
  }

  /** The median of the recent gaps between blocks. */
  get blockTime(): number {
    return this.measured ?? this.source.firstGuess;
  }

  /** How long a node may lack a block, and still count as keeping up. */
  get budget(): number {
    return Math.min(this.blockTime, LONGEST_BLOCK_IN_BUDGET_MS) + PROPAGATION_MS;
  }

  /** How long a tip stays current: until the next block is due, and the budget for that one. */
  get currentFor(): number {
    return Math.min(this.blockTime, LONGEST_BLOCK_IN_BUDGET_MS) + this.budget;
  }

  /** Takes the highest corroborated height, whenever that may have changed. */
  observe(height: number): void {
    const { last, gaps, now } = this;
    if (height === last?.height) return;
    this.last = { height, at: now };
    if (!last || height < last.height) return;
    if (gaps.push((now - last.at) / (height - last.height)) > GAPS_KEPT) gaps.shift();
    if (gaps.length < GAPS_TO_MEASURE) return;
    const median = gaps.toSorted((a, b) => a - b)[gaps.length >> 1] ?? 0;
    this.measured = Math.max(FASTEST_BLOCK_MS, median);
  }

  /** By our clock or the fleet's, whichever the block is nearer to. Undefined without a time. */
  age({ time }: Head): number | undefined {
    const { clock, fleetOffset, hasRandomGaps } = this.source;
    if (time === undefined || hasRandomGaps) return undefined;
    const ours = clock.wall() - time;
    const fleets = ours + fleetOffset;
    return Math.abs(ours) <= Math.abs(fleets) ? ours : fleets;
  }

  isFresh(head: Head): boolean {
    return this.isYoungerThan(head, FRESH_FOR_BLOCKS * this.blockTime);
  }

  /** Whether `head` is so new that its node cannot be said to have missed the next block. */
  isCurrent(head: Head): boolean {
    return this.isYoungerThan(head, this.currentFor);
  }

  /** Whether a monotonic time is as near as a fresh block's. */
  isRecent(at: number): boolean {
    return this.now - at < FRESH_FOR_BLOCKS * this.blockTime;
  }

  /** Twice the blocks that fit in the time since `head`, as the block time is only a median. */
  mostBlocksSince(head: Head, age = this.age(head) ?? 0): number {
    return (2 * (Math.max(0, age) + RESOLUTION_MS)) / (this.measured ?? FASTEST_BLOCK_MS);
  }

  private isYoungerThan(head: Head, ms: number): boolean {
    const age = this.age(head);
    return age !== undefined && Math.abs(age) < ms + RESOLUTION_MS;
  }
}
