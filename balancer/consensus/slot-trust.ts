import type { Head } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';
import type { ChainTime } from './chain-time.js';

/** The part of a slot given up in case the next forger's clock runs ahead. */
const MARGIN = 0.05;
const PUNCTUAL_BLOCKS_AFTER_A_BREACH = 20;

/**
 * Knows when no block can have landed, so that an answer needs no confirming probe.
 * The chain must earn this by keeping to its slots: `blockTime` or a clock could be wrong.
 */
export class SlotTrust {
  private newest: Head | undefined;
  private punctualBlocksOwed = 1;

  constructor(
    private readonly clock: Clock,
    private readonly time: ChainTime,
  ) {}

  /** Takes the best credible head, whenever that may have changed. */
  observe(head: Head): void {
    const previous = this.newest;
    if (head.id === previous?.id) return;
    this.newest = head;
    if (previous?.slotEnd === undefined || head.slotEnd === undefined) return;
    const blocks = head.height - previous.height;
    const slots = (head.slotEnd - previous.slotEnd) / this.time.blockTime;
    if (blocks <= 0) return;
    if (slots < blocks || this.isInSlot(previous, 0)) {
      this.punctualBlocksOwed = PUNCTUAL_BLOCKS_AFTER_A_BREACH;
    } else if (this.punctualBlocksOwed > 0) this.punctualBlocksOwed--;
  }

  /** Whether `head` is still the newest block that can exist. */
  isSealed(head: Head, nodeClockOffset: number): boolean {
    return (
      this.punctualBlocksOwed === 0 &&
      head.id === this.newest?.id &&
      this.isInSlot(head, nodeClockOffset)
    );
  }

  private isInSlot({ slotEnd }: Head, nodeClockOffset: number): boolean {
    if (slotEnd === undefined) return false;
    const { blockTime, fleetOffset } = this.time;
    const latestClock = this.clock.wall() + Math.max(0, nodeClockOffset, fleetOffset);
    const left = slotEnd - latestClock;
    return left > blockTime * MARGIN && left <= blockTime * (1 + MARGIN);
  }
}
