import type { Clock } from '../clock.js';

const BYTES_PER_SECOND = 512 * 1024;
const BURST_BYTES = 4 * BYTES_PER_SECOND;
const MIN_FRAME_COST = 4096;

export const ALLOWANCE_IN_WORDS = '128 frames or 512 KiB a second';

/** What one connection may send. Both ends count it, so an agent is never cut off by surprise. */
export class Allowance {
  private bytes = BURST_BYTES;
  private countedAt: number;

  constructor(private readonly clock: Clock) {
    this.countedAt = clock.now();
  }

  /** The share that is unspent: 1 at rest, and below 0 when overdrawn. */
  left(): number {
    const now = this.clock.now();
    const earned = ((now - this.countedAt) / 1000) * BYTES_PER_SECOND;
    this.bytes = Math.min(BURST_BYTES, this.bytes + earned);
    this.countedAt = now;
    return this.bytes / BURST_BYTES;
  }

  spend(frameBytes: number): void {
    this.left();
    this.bytes -= Math.max(MIN_FRAME_COST, frameBytes);
  }
}
