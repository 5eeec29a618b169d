import { setImmediate } from 'node:timers/promises';
import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Clock, Timer } from '../../src/clock.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { ChainTime } from './chain-time.js';
import type { UpstreamNode } from '../upstream/node.js';
import { Follower, leadersOf, medianTip } from './follower.js';
import { HeadWatcher, type Watched } from './head-watcher.js';
import { isPresent, Replica, snapshotOf, type ReplicaSnapshot } from './replica.js';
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
/** Routine probes thin out in a large fleet, where some node always reports a block early. */
const PROBE_MS_PER_NODE = 6;
/** Under the time for which an idle socket is kept. */
const LONGEST_PROBE_INTERVAL_MS = 3000;
/** Beyond this many, hurried probes go out a millisecond apart, so that requests get in between. */
const HURRIED_AT_ONCE = 24;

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
  /** Stays true when nodes are added, so that a reload does not make the balancer unready. */
  hasProbedAll = false;
  /** Where every replica stands. Requests' traces share it until something changes. */
  snapshot: readonly ReplicaSnapshot[] = [];
  /** Each is woken once, at the next change. */
  readonly waiters = new Set<{ wake(): void }>();
  private readonly watchers = new Map<Replica, HeadWatcher>();
  private readonly firstVote: Timer;
  private readonly follower = new Follower(this);
  private news: { changes: (() => void)[]; judged: Promise<void> } | undefined;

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
    const forSize = Math.min(this.replicas.length * PROBE_MS_PER_NODE, LONGEST_PROBE_INTERVAL_MS);
    return Math.max(50, this.grace, forSize);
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

  setNodes(nodes: readonly UpstreamNode[]): void {
    const existing = new Map(this.replicas.map((replica) => [replica.node, replica]));
    this.replicas = nodes.map((node) => existing.get(node) ?? new Replica(node));
    for (const [replica, watcher] of this.watchers) {
      if (nodes.includes(replica.node)) continue;
      watcher.stop();
      replica.height = -1;
      this.watchers.delete(replica);
      this.served.holders.delete(replica);
    }
    for (const [index, replica] of this.replicas.entries()) {
      if (this.watchers.has(replica)) continue;
      this.watchers.set(replica, new HeadWatcher(replica, this, index / nodes.length));
      this.probe(replica, () => {
        this.hasProbedAll ||= this.replicas.every(({ absence }) => absence?.state !== 'unknown');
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
    this.follower.cancel();
    this.served.moveTo(tip, epoch);
    this.reconcile();
    this.hurry((replica) => isPresent(replica) && replica.height < this.served.height);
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

  /** Applies a probe's finding. Those of one turn of the event loop are judged together. */
  publish(change: () => void): Promise<void> {
    this.news ??= {
      changes: [],
      judged: setImmediate().then(() => {
        for (const apply of this.news?.changes ?? []) apply();
        this.news = undefined;
        this.reconcile();
      }),
    };
    this.news.changes.push(change);
    return this.news.judged;
  }

  /** Judges every head afresh, and lets the served height follow. */
  reconcile(): void {
    if (!this.isOpen) return;
    const { served, replicas } = this;
    const { time, config, record } = this.host;
    const wasBest = this.best;
    const missing: number[] = [];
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
        if (!replica.tip.ids.has(height)) missing.push(height);
      },
    });
    // With no served block to lean on, the first vote waits until every tip is compared.
    if (!served.tip && missing.length > 0) return;
    applyRuling(replicas, ruling);
    this.snapshot = snapshotOf(replicas, this.snapshot);

    if (ruling.change && ruling.winner) {
      const { tip } = ruling.winner.leader;
      const move = `${served.height} to ${tip.head.height}`;
      const message = `The served height went from ${move}: ${CHANGES[ruling.change]}`;
      record({ kind: ruling.change, ledger: this.name, message });
      return this.serve(tip, served.epoch + 1);
    }
    if (ruling.winner) this.slots.observe(ruling.winner.leader.tip.head);
    const leaders = this.takeStock();
    this.follower.follow(leaders, config.blockTime);

    if (this.best > wasBest) this.hurry((replica) => this.isCatchingUp(replica));
    const waiters = [...this.waiters];
    this.waiters.clear();
    for (const waiter of waiters) waiter.wake();
  }

  stop(): void {
    this.isOpen = false;
    this.firstVote.cancel();
    this.follower.cancel();
    for (const watcher of this.watchers.values()) watcher.stop();
    this.watchers.clear();
  }

  private hurry(isWanted: (replica: Replica) => boolean): void {
    this.replicas.filter(isWanted).forEach((replica, place) => {
      this.watchers.get(replica)?.hurry(Math.max(0, place - HURRIED_AT_ONCE));
    });
  }

  private open(): void {
    if (this.isOpen || this.watchers.size === 0) return;
    this.firstVote.cancel();
    this.isOpen = true;
    this.reconcile();
  }

  /** Gives the replicas that may lead the served height. */
  private takeStock(): Replica[] {
    const { served, replicas } = this;
    this.usable = replicas.filter(({ height, node }) => height >= 0 && !node.drained);
    const leaders = leadersOf(this);
    this.best = leaders[0]?.height ?? -1;
    if (!served.tip) return leaders;
    const holders = replicas.filter(({ height }) => height >= served.height);
    for (const holder of holders) served.holders.add(holder);
    for (const rival of holders.length > 0 ? replicas : []) {
      if (isPresent(rival) && rival.standing !== 'credible') rival.outvoted = true;
    }
    this.isWidelyHeld = (medianTip(leaders)?.head.height ?? -1) >= served.height;
    return leaders;
  }
}
