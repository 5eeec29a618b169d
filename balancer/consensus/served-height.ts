import type { Clock } from '../../src/clock.js';
import type { Tip } from './tip.js';

/** Writes a served block to disk. It never rejects. */
export type SaveServed = (tip: Tip | undefined) => Promise<void>;

/** The highest block of a ledger that any reply may have been based on. Nothing else moves it. */
export class ServedHeight {
  /** Counts the times that the served block was given up. */
  epoch = 0;
  /** The monotonic time of the last change. */
  movedAt: number;
  /** The block being saved. A restart must never find a lower one than was served. */
  private next: Tip | undefined;

  constructor(
    public tip: Tip | undefined,
    private readonly clock: Clock,
    private readonly save: SaveServed,
    private readonly onChange: () => void,
  ) {
    this.movedAt = clock.now();
  }

  /** -1 until a block is served. */
  get height(): number {
    return this.tip?.head.height ?? -1;
  }

  /** The height that is served, or will be once it is saved. */
  get rising(): number {
    return Math.max(this.height, this.next?.head.height ?? -1);
  }

  /**
   * A saved block may know its network by another name than the nodes now give. A node that holds
   * the block settles that, for every ledger that shares `renamed`.
   */
  nameNetwork(tips: readonly Tip[], renamed: Map<string, string | undefined>): void {
    const { tip } = this;
    if (tip?.network === undefined || tips.some(({ network }) => network === tip.network)) return;
    const holder = tips.find(({ ids }) => ids.get(tip.head.height) === tip.head.id);
    if (holder && tip.head.height > 0) renamed.set(tip.network, holder.network);
    if (renamed.has(tip.network)) this.tip = { ...tip, network: renamed.get(tip.network) };
  }

  /** Serves a descendant of the served block, as soon as it is on disk. */
  raise(tip: Tip): void {
    if (tip.head.height <= this.rising) return;
    const { epoch } = this;
    this.next = tip;
    void this.save(tip).then(() => {
      if (this.next === tip) this.next = undefined;
      if (epoch === this.epoch && tip.head.height > this.height) this.moveTo(tip);
    });
  }

  /** Serves at once a higher block that another balancer has served, and so has made durable. */
  follow(tip: Tip): void {
    if (tip.head.height >= this.rising) void this.save(tip);
    this.moveTo(tip);
  }

  /** Gives up the served block, which voids every answer that was based on it. */
  replace(tip: Tip | undefined): void {
    this.epoch++;
    this.next = undefined;
    void this.save(tip);
    this.moveTo(tip);
  }

  private moveTo(tip: Tip | undefined): void {
    this.tip = tip;
    this.movedAt = this.clock.now();
    this.onChange();
  }
}
