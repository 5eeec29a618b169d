import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Timer } from '../../src/clock.js';
import type { Ledger } from '../consensus/ledger.js';
import type { Pool } from './pool.js';
import type { Waiter } from './slot-queue.js';

const LONGEST_WAIT_FOR_HEIGHT_MS = 5000;
const LONGEST_WAIT_FOR_FOLLOWERS_MS = 50;

export type WaitReason =
  /** Every node that may answer is at its cap. */
  | 'room'
  /** No node may answer. */
  | 'height'
  /** Only the first nodes to see a block have it, and they are busy. */
  | 'followers';

/** How long one request waits for a node. Each reason has its own allowance. */
export class Patience {
  private reason: WaitReason | undefined;
  private timer: Timer | undefined;
  private readonly deadlines: Partial<Record<WaitReason, number>> = {};

  constructor(
    private readonly pool: Pool,
    private readonly ledger: Ledger,
    private readonly waiter: Waiter & { refuse(refusal: Refusal): void },
  ) {}

  /** Returns false when the allowance for followers is spent, and the request should go now. */
  wait(reason: WaitReason, isWrite: boolean): boolean {
    const { pool, ledger, waiter } = this;
    const now = pool.clock.now();
    const deadline = (this.deadlines[reason] ??= now + this.allowance(reason));
    if (reason === 'followers' && now >= deadline - 1) return false;

    if (reason !== this.reason) {
      const isNew = this.reason === undefined;
      this.stop();
      const limit = pool.config.maxQueue + (isWrite ? pool.config.maxInFlight : 0);
      if (isNew && ledger.waiters.size >= limit) {
        if (reason === 'followers') return false;
        waiter.refuse(this.refusal(reason));
        return true;
      }
      this.reason = reason;
      this.timer = pool.clock.after(Math.max(0, Math.ceil(deadline - now)), () => {
        this.stop();
        if (reason === 'followers') waiter.wake();
        else waiter.refuse(this.refusal(reason));
      });
      if (reason === 'room') pool.queue.waiters.add(waiter);
    }
    ledger.waiters.add(waiter);
    return true;
  }

  /** The request is being sent. If that fails, it may wait for a node once more. */
  renew(): void {
    this.stop();
    this.deadlines.height = this.deadlines.room = undefined;
  }

  stop(): void {
    this.reason = undefined;
    this.timer?.cancel();
    this.ledger.waiters.delete(this.waiter);
    this.pool.queue.waiters.delete(this.waiter);
  }

  private allowance(reason: WaitReason): number {
    const { timeouts, blockTime } = this.pool.config;
    if (reason === 'room') return timeouts.queue;
    if (reason === 'followers') return Math.min(this.ledger.grace, LONGEST_WAIT_FOR_FOLLOWERS_MS);
    return this.ledger.isOpen
      ? Math.min(blockTime, LONGEST_WAIT_FOR_HEIGHT_MS)
      : LONGEST_WAIT_FOR_HEIGHT_MS;
  }

  private refusal(reason: WaitReason): Refusal {
    if (reason === 'room') return refusals.overloaded;
    return this.ledger.usable.length > 0 ? refusals.behind : refusals.noNode;
  }
}
