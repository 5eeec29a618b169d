import { setImmediate } from 'node:timers/promises';
import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';
import type { ChainTime } from './chain-time.js';
import { Poller, type Polled, type ProbeListener } from './poller.js';
import { isPresent, type Replica } from './replica.js';
import type { Tip } from './tip.js';
import type { View } from './view.js';

export interface PolledLedger {
  readonly name: string;
  readonly adapter: ChainAdapter;
  readonly clock: Clock;
  readonly time: ChainTime;
  readonly view: View;
  /** Milliseconds since the served height last moved. */
  readonly idle: number;
  publish(change: () => void): Promise<void>;
}

const MAX_CHECKPOINTS = 8;
const SHORTEST_INTERVAL_MS = 50;
const LONGEST_USUAL_INTERVAL_MS = 1000;
/** Routine probes thin out in a large fleet, where some node always reports a block early. */
const INTERVAL_MS_PER_NODE = 6;
/** Under the time for which an idle socket is kept. */
const LONGEST_FLEET_INTERVAL_MS = 3000;
/** An idle backup costs a few thousand requests a day. */
const ASLEEP_INTERVAL_MS = 240_000;
const AWAKE_FOR_MS = 60_000;
/** Beyond this many, fast polls go out one by one, so that requests get in between. */
const FAST_POLLS_AT_ONCE = 24;
/** That many holders are enough, and routine probes find the rest. */
const MOST_SPACED_POLLS = 76;
/** The gap between them grows with the fleet, as each new head is judged against every other. */
const NODES_PER_MS_OF_GAP = 100;
const NEWS_PER_JUDGEMENT = 3;

/** Decides when each of a ledger's replicas is probed. */
export class Pollers implements Polled {
  private readonly pollers = new Map<Replica, Poller>();
  /** The highest credible head, corroborated or not. */
  private top = -1;
  private backupsNeededUntil = -Infinity;

  constructor(private readonly ledger: PolledLedger) {}

  get name(): string {
    return this.ledger.name;
  }

  get adapter(): ChainAdapter {
    return this.ledger.adapter;
  }

  get clock(): Clock {
    return this.ledger.clock;
  }

  /** Milliseconds between fast polls. */
  private get gap(): number {
    return Math.max(1, this.pollers.size / NODES_PER_MS_OF_GAP);
  }

  publish(change: () => void): Promise<void> {
    return this.ledger.publish(change);
  }

  /** Resolves when findings are to be judged. Each judgement reads every node, so a large fleet waits for more. */
  gatherNews(): Promise<void> {
    if (this.gap === 1) return setImmediate();
    return new Promise((resolve) => this.clock.after(NEWS_PER_JUDGEMENT * this.gap, resolve));
  }

  /** Polls exactly these replicas. `onFirstProbe` is called for each that is new. */
  setReplicas(replicas: readonly Replica[], onFirstProbe?: () => void): void {
    const wanted = new Set(replicas);
    for (const [replica, poller] of this.pollers) {
      if (wanted.has(replica)) continue;
      poller.stop();
      this.pollers.delete(replica);
    }
    for (const [index, replica] of replicas.entries()) {
      if (this.pollers.has(replica)) continue;
      this.pollers.set(replica, new Poller(replica, this, index / replicas.length));
      this.probe(replica, onFirstProbe);
    }
  }

  /** Calls `done` after a probe of the replica that began after this call. */
  probe(replica: Replica, done?: ProbeListener): void {
    const poller = this.pollers.get(replica);
    if (poller) poller.probe(done);
    else done?.(false);
  }

  /** The node took a write, so a chain that mines on demand is about to move. */
  expectBlock(replica: Replica): void {
    this.pollers.get(replica)?.expectBlock();
  }

  fetchId(replica: Replica, height: number): void {
    const isCurrent = height >= this.ledger.view.height;
    if (replica.tip) this.pollers.get(replica)?.fetchId(replica.tip, height, isCurrent);
  }

  /** A request needs a backup, so they are polled like any node for a while. */
  wakeBackups(): void {
    this.backupsNeededUntil = this.clock.now() + AWAKE_FOR_MS;
    for (const [replica, poller] of this.pollers) {
      if (!replica.isAsleep) continue;
      poller.probe(() => void this.publish(() => (replica.isAsleep = false)));
    }
  }

  /** Takes in a new view. A new block anywhere is soon due everywhere. */
  review(before: View): void {
    const { view } = this.ledger;
    const top = view.usable.reduce((highest, { height }) => Math.max(highest, height), view.height);
    const hasNews = top > this.top || view.height > before.height;
    const hasPrimary = view.holders.some(({ node }) => !node.config.backup);
    const isNeeded = !hasPrimary || this.clock.now() < this.backupsNeededUntil;
    this.top = top;
    let place = -FAST_POLLS_AT_ONCE;
    for (const [replica, poller] of this.pollers) {
      if (hasNews && place < MOST_SPACED_POLLS && this.isCatchingUp(replica))
        poller.pollFast(this.gap * Math.max(0, place++));
      if (!replica.node.config.backup) replica.isAsleep = false;
      else if (!isNeeded) replica.isAsleep = true;
      else if (!hasPrimary) replica.isAsleep = false;
      if (replica.node.config.backup || hasNews) poller.reschedule();
    }
  }

  intervalFor({ node, isAsleep }: Replica): number {
    const { time, idle } = this.ledger;
    if (isAsleep) {
      // If the other nodes have stalled, only the backup can show that the chain has not.
      const hasStalled = idle > time.blockTime + time.budget;
      const whileStalled = Math.max(idle / 4, node.budget.pollInterval);
      return Math.min(ASLEEP_INTERVAL_MS, hasStalled ? whileStalled : Infinity);
    }
    // A chain that mines on demand may have been measured in a burst.
    const forChain = Math.min(Math.max(time.blockTime / 4, idle / 40), LONGEST_USUAL_INTERVAL_MS);
    const forFleet = Math.min(this.pollers.size * INTERVAL_MS_PER_NODE, LONGEST_FLEET_INTERVAL_MS);
    return Math.max(SHORTEST_INTERVAL_MS, forChain, forFleet, node.budget.pollInterval);
  }

  isCatchingUp({ height }: Replica): boolean {
    return height >= 0 && height < this.top && height >= this.ledger.view.height - 2;
  }

  checkpoints({ head }: Tip): number[] {
    const served = this.ledger.view.height;
    const heights = new Set([served]);
    for (const replica of this.pollers.keys()) {
      if (isPresent(replica)) heights.add(replica.tip.head.height);
    }
    return [...heights]
      .filter((height) => height >= Math.max(0, served) && height < head.height)
      .slice(0, MAX_CHECKPOINTS);
  }
}
