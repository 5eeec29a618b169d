import type { Clock } from '../../src/clock.js';
import type { ServedWitness } from './plausibility.js';
import type { Replica } from './replica.js';
import type { Tip } from './tip.js';

/** The highest block of a ledger that any reply may have been based on. */
export class ServedHeight {
  tip: Tip | undefined;
  /** -1 until a block is served. */
  height = -1;
  /** Counts the times that the served block was given up. Older answers are then void. */
  epoch = 0;
  /** The monotonic time of the last change. */
  movedAt: number;
  /** The replicas that have been seen with the served block. */
  readonly holders = new Set<Replica>();
  private readonly listeners = new Set<() => void>();

  constructor(private readonly clock: Clock) {
    this.movedAt = clock.now();
  }

  get witness(): ServedWitness | undefined {
    return this.tip && { tip: this.tip, idle: this.clock.now() - this.movedAt };
  }

  /** Returns a way to stop listening. */
  onChange(listener: () => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  moveTo(tip: Tip | undefined, epoch = this.epoch): void {
    this.tip = tip;
    this.height = tip?.head.height ?? -1;
    this.epoch = epoch;
    this.movedAt = this.clock.now();
    this.holders.clear();
    for (const listener of this.listeners) listener();
  }
}
