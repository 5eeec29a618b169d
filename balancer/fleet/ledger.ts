import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Clock, Timer } from '../../src/clock.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { ChainTime } from './chain-time.js';
import type { FleetNode } from './fleet-node.js';
import { HeadWatcher, type Watched } from './head-watcher.js';
import { isPresent, Replica, type ReplicaSnapshot } from './replica.js';
import { applyRuling, rule, type Ruling } from './ruling.js';
import { ServedHeight } from './served-height.js';
import { SlotTrust } from './slot-trust.js';
import type { Tip } from './tip.js';

/** What a ledger needs of its pool. */
export interface LedgerHost {
  readonly config: PoolConfig;
  readonly adapter: ChainAdapter;
  readonly clock: Clock;
  readonly time: ChainTime;
  readonly record: RecordEvent;
}

const CHANGES: Record<NonNullable<Ruling['change']>, string> = {
  reorg: 'the nodes moved to another branch',
  rollback: 'the nodes that held it rolled back',
  abandoned: 'no credible node holds it, and the chain goes on without it',
};
/** A node that hangs delays the first vote by no more than this. */
const FIRST_VOTE_MS = 2000;
const MAX_CHECKPOINTS = 8;
/** A backup leads the served height only once the others have clearly stalled. */
const BACKUP_GRACE_BLOCKS = 2;

/** The main chain or one side chain: where each node stands, and the height being served. */
export class Ledger implements Watched {
  readonly served: ServedHeight;
  readonly slots: SlotTrust;
  replicas: readonly Replica[] = [];
  /** The credible replicas that are not drained, at any height. */
  usable: readonly Replica[] = [];
  /** The highest block of a usable replica, or -1. */
  best = -1;
  /** Whether at least half of the capacity holds the served height. */
  isWidelyHeld = true;
  /** False until the first probes are in. A vote among the first to answer could be captured. */
  isOpen = false;
  /** Each is woken once, at the next change. */
  readonly waiters = new Set<{ wake(): void }>();
  private readonly watchers = new Map<Replica, HeadWatcher>();
  private readonly firstVote: Timer;
  private timer: Timer | undefined;
  private lastSnapshot: readonly ReplicaSnapshot[] | undefined;

  constructor(
    readonly name: string,
    private readonly host: LedgerHost,
  ) {
    this.served = new ServedHeight(host.clock);
    this.slots = new SlotTrust(host.clock, host.time);
    this.firstVote = host.clock.after(FIRST_VOTE_MS, () => this.open());
  }

  get adapter(): ChainAdapter {
    return this.host.adapter;
  }

  get clock(): Clock {
    return this.host.clock;
  }

  get probeInterval(): number {
    return Math.max(50, this.grace);
  }

  /** How long the other nodes get to receive a block before it is served without them. */
  get grace(): number {
    return Math.min(this.host.config.blockTime / 4, 1000);
  }

  /** The highest block that can no longer be rolled back. */
  get finalHeight(): number {
    const { tip, height } = this.served;
    return Math.min(height, tip?.head.finalHeight ?? height - this.adapter.finalityDepth);
  }

  /** The usable replicas at the served height. */
  get holders(): Replica[] {
    return this.usable.filter(({ height }) => height >= this.served.height);
  }

  /** The oldest state that a read may be given, if it arrives now. */
  get floor(): number {
    const { maxLag, whenBehind } = this.host.config;
    const floor = this.served.height - maxLag;
    return whenBehind === 'serve' && this.best >= 0 ? Math.min(floor, this.best) : floor;
  }

  get hasProbedAll(): boolean {
    return this.replicas.every(({ absence }) => absence?.state !== 'unknown');
  }

  /** Where every replica stands. Requests share it until the next change. */
  get snapshot(): readonly ReplicaSnapshot[] {
    return (this.lastSnapshot ??= this.replicas.map((replica) => replica.snapshot()));
  }

  setNodes(nodes: readonly FleetNode[]): void {
    const existing = new Map(this.replicas.map((replica) => [replica.node, replica]));
    this.replicas = nodes.map((node) => existing.get(node) ?? new Replica(node));
    for (const [replica, watcher] of this.watchers) {
      if (nodes.includes(replica.node)) continue;
      watcher.stop();
      replica.height = -1;
      this.watchers.delete(replica);
      this.served.holders.delete(replica);
    }
    for (const replica of this.replicas.filter((added) => !this.watchers.has(added))) {
      this.watchers.set(replica, new HeadWatcher(replica, this));
      this.probe(replica, () => {
        if (this.hasProbedAll) this.open();
      });
    }
    this.reconcile();
  }

  /** Calls `done` after a probe of the replica that began after this call. */
  probe(replica: Replica, done?: () => void): void {
    const watcher = this.watchers.get(replica);
    if (watcher) watcher.probe(done);
    else done?.();
  }

  /** Must be called before replying with an answer that may be based on `tip`. */
  raise(tip: Tip): void {
    if (tip.head.height > this.served.height) this.serve(tip);
  }

  /** Moves the served block without question. A new epoch voids what was served before. */
  serve(tip: Tip | undefined, epoch = this.served.epoch): void {
    this.timer?.cancel();
    this.timer = undefined;
    this.served.moveTo(tip, epoch);
    this.reconcile();
    for (const [replica, watcher] of this.watchers) {
      if (isPresent(replica) && replica.height < this.served.height) watcher.hurry();
    }
  }

  isCatchingUp({ height }: Replica): boolean {
    return height >= 0 && height < this.best && height >= this.served.height - 2;
  }

  checkpoints({ head }: Tip): number[] {
    const { served, replicas } = this;
    const rivals = replicas.filter(isPresent).map(({ tip }) => tip.head.height);
    return [...new Set([served.height, ...rivals])]
      .filter((height) => height >= Math.max(0, served.height) && height < head.height)
      .slice(0, MAX_CHECKPOINTS);
  }

  /** Judges every head afresh, and lets the served height follow. */
  reconcile(): void {
    if (!this.isOpen) return;
    const { served, replicas } = this;
    const { time, config, record } = this.host;
    const wasBest = this.best;
    const lookups: number[] = [];
    const ruling = rule({
      replicas,
      served: served.witness,
      holders: served.holders,
      network: config.network,
      finalityDepth: this.adapter.finalityDepth,
      time,
      wantId: (replica, height) => {
        const watcher = this.watchers.get(replica);
        watcher?.fetchId(replica, height);
        if (!replica.tip.ids.has(height)) lookups.push(height);
      },
    });
    // With no served block to lean on, the first vote waits until every tip is compared.
    if (!served.tip && lookups.length > 0) return;
    applyRuling(replicas, ruling);
    this.lastSnapshot = undefined;

    if (ruling.change && ruling.winner) {
      const { tip } = ruling.winner.leader;
      const move = `${served.height} to ${tip.head.height}`;
      const message = `The served height went from ${move}: ${CHANGES[ruling.change]}`;
      record({ kind: ruling.change, ledger: this.name, message });
      return this.serve(tip, served.epoch + 1);
    }
    if (ruling.winner) this.slots.observe(ruling.winner.leader.tip.head);
    this.takeStock();
    if (this.follow()) return;

    for (const [replica, watcher] of this.best > wasBest ? this.watchers : []) {
      if (this.isCatchingUp(replica)) watcher.hurry();
    }
    const waiters = [...this.waiters];
    this.waiters.clear();
    for (const waiter of waiters) waiter.wake();
  }

  stop(): void {
    this.isOpen = false;
    this.firstVote.cancel();
    this.timer?.cancel();
    for (const watcher of this.watchers.values()) watcher.stop();
    this.watchers.clear();
  }

  private open(): void {
    if (this.isOpen || this.watchers.size === 0) return;
    this.firstVote.cancel();
    this.isOpen = true;
    this.reconcile();
  }

  private takeStock(): void {
    const { served, replicas } = this;
    this.usable = replicas.filter(({ height, node }) => height >= 0 && !node.drained);
    this.best = Math.max(-1, ...this.leaders().map(({ height }) => height));
    if (!served.tip) return;
    const holders = replicas.filter(({ height }) => height >= served.height);
    for (const holder of holders) served.holders.add(holder);
    for (const rival of holders.length > 0 ? replicas : []) {
      if (isPresent(rival) && rival.standing !== 'credible') rival.outvoted = true;
    }
    this.isWidelyHeld = (this.medianTip()?.head.height ?? -1) >= served.height;
  }

  /** The usable replicas that may lead the served height: backups only when nothing else can. */
  private leaders(): Replica[] {
    const primaries = this.usable.filter(({ node }) => !node.config.backup);
    return primaries.some(({ height }) => height >= this.served.height)
      ? primaries
      : [...this.usable];
  }

  /** The highest tip that half of the capacity has. */
  private medianTip(): Tip | undefined {
    const leaders = this.leaders().sort((a, b) => b.height - a.height);
    let missing = leaders.reduce((sum, { node }) => sum + node.cores, 0) / 2;
    return leaders.find(({ node }) => (missing -= node.cores) <= 0)?.tip;
  }

  /** Raises the served height towards the best head. Returns whether it moved. */
  private follow(): boolean {
    const { served, clock, usable } = this;
    const highestOf = (replicas: readonly Replica[]): Tip | undefined =>
      replicas.toSorted((a, b) => b.height - a.height)[0]?.tip;
    const isHigher = (tip: Tip | undefined): tip is Tip =>
      tip !== undefined && tip.head.height > served.height;

    // After a pause the median may be far from the best, and no reader should start from there.
    const atOnce = served.holders.size > 0 ? this.medianTip() : highestOf(this.leaders());
    if (isHigher(atOnce)) {
      this.serve(atOnce);
      return true;
    }
    if (this.timer || !usable.some(({ height }) => height > served.height)) return false;
    const leaderIsAhead = this.best > served.height;
    const wait = leaderIsAhead ? this.grace : BACKUP_GRACE_BLOCKS * this.host.config.blockTime;
    this.timer = clock.after(wait, () => {
      this.timer = undefined;
      const tip = highestOf(leaderIsAhead ? this.leaders() : this.usable);
      if (isHigher(tip)) this.serve(tip);
    });
    return false;
  }
}
