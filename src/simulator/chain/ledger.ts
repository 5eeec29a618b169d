import type { Clock } from '../../clock.js';
import { TransactionIndex } from './transaction-index.js';

export interface LedgerOptions {
  readonly blockTime: number;
  /** `slots` adds a block at each wall-clock multiple of `blockTime`; `manual` waits for `forge`. */
  readonly forging: 'slots' | 'manual';
  /** The height at `startedAt`, which is Unix milliseconds. */
  readonly height: number;
  readonly startedAt: number;
}

/**
 * One chain as the whole network has it. Blocks are a function of the options and the clock, so
 * separate processes agree on them without talking, and no timer runs.
 */
export class Ledger {
  readonly transactions = new TransactionIndex();
  /** Blocks up to `base.height` lie one slot apart. Later ones have their own entry in `times`. */
  private base: { height: number; time: number };
  private times: number[] = [];
  private branches = [{ from: 0, name: 'trunk' }];
  private branchCount = 0;
  private nextSlot: number;
  /** From which height on blocks appeared how long before their slot. */
  private readonly earliness = [{ from: 0, ms: 0 }];

  constructor(
    private readonly options: LedgerOptions,
    private readonly clock: Clock,
  ) {
    this.base = { height: options.height, time: this.slotStart(options.startedAt) };
    this.nextSlot = options.forging === 'slots' ? this.base.time + options.blockTime : Infinity;
  }

  get height(): number {
    for (const now = this.clock.wall() + this.earlyMs; this.nextSlot <= now;) {
      this.times.push(this.nextSlot);
      this.nextSlot += this.options.blockTime;
    }
    return this.base.height + this.times.length;
  }

  /** When a block was forged, in Unix milliseconds. Heights beyond the tip claim the tip's time. */
  timeOf(height: number): number {
    const index = Math.min(height, this.height) - this.base.height;
    return this.times[index - 1] ?? this.base.time + index * this.options.blockTime;
  }

  branchOf(height: number): string {
    return this.branches.findLast(({ from }) => from <= height)?.name ?? 'trunk';
  }

  /** Adds blocks now, whatever the slot. */
  forge(count = 1): void {
    const now = this.clock.wall();
    const time = now - (now % Math.min(1000, this.options.blockTime));
    for (const target = this.height + count; this.height < target;) this.times.push(time);
  }

  /** Makes each block appear this long before its slot, as it does when a forger's clock is fast. */
  forgeEarly(ms: number): void {
    this.earliness.push({ from: this.height + 1, ms });
  }

  get isHalted(): boolean {
    return this.nextSlot === Infinity;
  }

  /** When a block appeared, which is before its timestamp if it was early. */
  madeAt(height: number): number {
    return this.timeOf(height) - (this.earliness.findLast(({ from }) => from <= height)?.ms ?? 0);
  }

  halt(): void {
    this.truncate(this.height);
    this.nextSlot = Infinity;
  }

  /** Forges on slots, from the next one. */
  resume(): void {
    this.truncate(this.height);
    const now = Math.max(this.clock.wall() + this.earlyMs, this.timeOf(this.height));
    this.nextSlot = this.slotStart(now) + this.options.blockTime;
  }

  /** Drops the newest blocks and their transactions. Their successors get new ids. */
  rollBack(count: number): void {
    const height = this.height - count;
    this.truncate(height);
    this.branches.push({ from: height + 1, name: `branch-${++this.branchCount}` });
    this.transactions.drop((transaction) => transaction.height > height);
  }

  /** Starts again from a new genesis block, as a development chain does. */
  reset(height = 1): void {
    this.truncate(this.height);
    this.base = { height, time: this.slotStart(this.clock.wall()) };
    this.times = [];
    this.branches = [{ from: 0, name: `branch-${++this.branchCount}` }];
    this.transactions.drop(() => true);
  }

  private get earlyMs(): number {
    return this.earliness.at(-1)?.ms ?? 0;
  }

  private truncate(height: number): void {
    if (height < this.base.height) this.base = { height, time: this.timeOf(height) };
    this.times.length = height - this.base.height;
  }

  private slotStart(time: number): number {
    return time - (time % this.options.blockTime);
  }
}
