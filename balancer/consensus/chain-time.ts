import type { Head } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';

/** Block timestamps are whole seconds. */
const RESOLUTION_MS = 1000;
export const FRESH_FOR_BLOCKS = 3;

/** Tells the age of blocks, although any one clock, ours included, may be wrong. */
export class ChainTime {
  /** How far most nodes' clocks are ahead of ours. */
  fleetOffset = 0;

  constructor(
    private readonly clock: Clock,
    public blockTime: number,
  ) {}

  setOffsets(offsets: readonly number[]): void {
    this.fleetOffset = offsets.toSorted((a, b) => a - b)[offsets.length >> 1] ?? 0;
  }

  /** By our clock or the fleet's, whichever the block is nearer to. Undefined without a time. */
  age({ time }: Head): number | undefined {
    if (time === undefined) return undefined;
    const ours = this.clock.wall() - time;
    const fleets = ours + this.fleetOffset;
    return Math.abs(ours) <= Math.abs(fleets) ? ours : fleets;
  }

  isFresh(head: Head): boolean {
    const age = this.age(head);
    return age !== undefined && Math.abs(age) < FRESH_FOR_BLOCKS * this.blockTime + RESOLUTION_MS;
  }

  /** Whether a monotonic time is as near as a fresh block's. */
  isRecent(at: number): boolean {
    return this.clock.now() - at < FRESH_FOR_BLOCKS * this.blockTime;
  }

  /** Twice the blocks that fit in the time since `head`, in case `blockTime` is only a mean. */
  mostBlocksSince(head: Head, age = this.age(head) ?? 0): number {
    return (2 * (Math.max(0, age) + RESOLUTION_MS)) / this.blockTime;
  }
}
