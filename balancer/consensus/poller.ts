import { setImmediate } from 'node:timers/promises';
import { NodeNotReady, type ChainAdapter, type Head } from '../../src/chains/adapter.js';
import type { Clock, Timer } from '../../src/clock.js';
import { describeFailure, THROTTLED } from '../upstream/transport-errors.js';
import type { Absence, Replica } from './replica.js';
import { rememberId, tipAt, type Tip } from './tip.js';

/** What a poller needs of its ledger. */
export interface Polled {
  readonly name: string;
  readonly adapter: ChainAdapter;
  readonly clock: Clock;
  /** The time between a replica's full probes. */
  intervalFor(replica: Replica): number;
  /** The heights whose ids must be known before `tip` can be judged. */
  checkpoints(tip: Tip): number[];
  /** Whether the replica is expected to get a block at any moment. */
  isCatchingUp(replica: Replica): boolean;
  /** Applies a finding, and resolves once the view shows it. */
  publish(change: () => void): Promise<void>;
}

/** Told whether the node answered, so that its head is as new as the probe. */
export type ProbeListener = (isCurrent: boolean) => void;

const FIRST_FAST_POLL_MS = 15;
/** A chain that mines on demand has made its block well within this. */
const EXPECT_BLOCK_FOR_MS = 200;
/** The served height may move while ids are fetched, but a fast chain must not starve a head. */
const CHECKPOINT_ROUNDS = 3;

/** Keeps one replica's head current. It never has more than one probe under way. */
export class Poller {
  private timer: Timer | undefined;
  private dueAt = Infinity;
  private isProbing = false;
  private isStopped = false;
  private fullProbeAt = -Infinity;
  private fastDelay = Infinity;
  private expectsBlockUntil = -Infinity;
  /** Served by the next probe to begin. */
  private waiting: ProbeListener[] | undefined;
  private readonly fetching = new Set<number>();

  constructor(
    private readonly replica: Replica,
    private readonly ledger: Polled,
    /** The share of an interval by which its probes lead, so that the fleet's are spread out. */
    private readonly phase: number,
  ) {}

  /** Calls `done` after a probe that began after this call. One probe serves all who wait. */
  probe(done?: ProbeListener): void {
    this.waiting ??= [];
    if (done) this.waiting.push(done);
    if (!this.isProbing) void this.run();
  }

  /** Probes after `delay`, and then often for as long as the replica is about to catch up. */
  pollFast(delay: number): void {
    if (this.replica.node.isThirdParty) return;
    this.fastDelay = FIRST_FAST_POLL_MS;
    if (delay === 0 || this.isProbing) this.probe();
    else this.probeWithin(delay);
  }

  /** The node took a write, so it may be about to make a block. */
  expectBlock(): void {
    const now = this.ledger.clock.now();
    const wasExpecting = now < this.expectsBlockUntil;
    this.expectsBlockUntil = now + EXPECT_BLOCK_FOR_MS;
    if (wasExpecting) this.probeWithin(EXPECT_BLOCK_FOR_MS / 4);
    else this.pollFast(0);
  }

  /** Takes in a change of interval. */
  reschedule(): void {
    this.probeWithin(this.untilFullProbe());
  }

  /** Looks up a block id in the background. */
  fetchId(tip: Tip, height: number, isCurrent: boolean): void {
    if (this.fetching.has(height) || tip.ids.has(height)) return;
    this.fetching.add(height);
    void this.learnId(tip, height).then(
      () => {
        this.fetching.delete(height);
        return this.ledger.publish(() => undefined);
      },
      (error: unknown) => {
        // The ledger asks again with each view, which a failing node must not turn into a flood.
        this.ledger.clock.after(1000, () => this.fetching.delete(height));
        // An old block may be pruned, but a node that cannot show a current one cannot be judged.
        return isCurrent ? this.lose(error) : undefined;
      },
    );
  }

  stop(): void {
    this.isStopped = true;
    this.timer?.cancel();
  }

  private probeWithin(delay: number): void {
    const { clock } = this.ledger;
    const dueAt = clock.now() + delay;
    if (this.isProbing || this.isStopped || dueAt >= this.dueAt - 1) return;
    this.timer?.cancel();
    this.dueAt = dueAt;
    this.timer = clock.after(Math.ceil(delay), () => this.probe());
  }

  private async run(): Promise<void> {
    this.isProbing = true;
    this.dueAt = Infinity;
    this.timer?.cancel();
    while (this.waiting) {
      // The answers that arrived together then share one probe.
      await setImmediate();
      const listeners = this.waiting;
      this.waiting = undefined;
      const isCurrent = !this.isStopped && (await this.probeOnce());
      for (const listener of listeners) listener(isCurrent);
    }
    this.isProbing = false;
    const { ledger } = this;
    const isSoon = ledger.isCatchingUp(this.replica) || ledger.clock.now() < this.expectsBlockUntil;
    this.fastDelay = isSoon ? this.fastDelay * 1.5 : Infinity;
    this.probeWithin(Math.min(this.fastDelay, this.untilFullProbe()));
  }

  private untilFullProbe(): number {
    const { ledger } = this;
    return Math.max(1, this.fullProbeAt + ledger.intervalFor(this.replica) - ledger.clock.now());
  }

  private async probeOnce(): Promise<boolean> {
    const { replica, ledger } = this;
    let tip: Tip;
    let { writeRole } = replica;
    try {
      const isFull = this.startsFullProbe();
      tip = await this.readTip(isFull);
      if (isFull && ledger.adapter.writeRole) {
        writeRole = await ledger.adapter.writeRole(replica.node.link, ledger.name, tip.head);
      }
      if (tip === replica.tip && writeRole === replica.writeRole && !replica.absence) return true;
      await this.learnCheckpoints(tip);
    } catch (error) {
      await this.lose(error);
      return false;
    }
    await ledger.publish(() => {
      replica.moveTo(tip, ledger.clock.now());
      replica.writeRole = writeRole;
    });
    return true;
  }

  /** A full probe also asks whether the node is syncing, what it is, and whether it forges. */
  private startsFullProbe(): boolean {
    const { ledger, replica } = this;
    // Timers may fire a little early.
    if (!replica.absence && this.untilFullProbe() > 2) return false;
    const [now, interval] = [ledger.clock.now(), ledger.intervalFor(replica)];
    // A late probe keeps its phase, or all that fell due in one stall would stay bunched for good.
    const late = Math.max(0, now - this.fullProbeAt - interval);
    const spread = late === Infinity ? this.phase * interval : late % interval;
    this.fullProbeAt = replica.node.isThirdParty ? now : now - spread;
    return true;
  }

  private async readTip(isFull: boolean): Promise<Tip> {
    const { node, tip, absence, standing } = this.replica;
    const { adapter, name } = this.ledger;
    const head = await adapter.head(node.link, name, isFull ? undefined : tip?.head);
    const isSame = head.id === tip?.head.id && head.height === tip.head.height;
    const ancestor = tip && (isSame || (await this.descends(head, tip))) ? tip : undefined;
    const wasAway = absence !== undefined && absence.state !== 'unknown';
    const mayBeAnother = wasAway || (!isSame && (standing !== 'credible' || (tip && !ancestor)));
    if (mayBeAnother) node.forgetIdentity();
    if (isFull || mayBeAnother) await node.identify(adapter);
    const { network } = node.identity;
    if (!ancestor || network !== ancestor.network) return tipAt(head, network);
    const { finalHeight, safeHeight } = ancestor.head;
    const isNews = !isSame || finalHeight !== head.finalHeight || safeHeight !== head.safeHeight;
    return isNews ? tipAt(head, network, ancestor) : ancestor;
  }

  private async descends(head: Head, { head: before }: Tip): Promise<boolean> {
    const { adapter, name } = this.ledger;
    if (head.height <= before.height) return false;
    const isChild = head.height === before.height + 1 && head.parentId !== undefined;
    if (isChild) return head.parentId === before.id;
    // A node that was long away may have pruned that block, and may say so with an error.
    const id = await adapter.blockId(this.replica.node.link, name, before.height).catch(() => '');
    return id === before.id;
  }

  private async lose(error: unknown): Promise<void> {
    const { replica } = this;
    const before = replica.absence;
    const absence = toAbsence(error);
    if (absence.reason === before?.reason || (error === THROTTLED && !before)) return;
    await this.ledger.publish(() => (replica.absence = absence));
    if (absence.state !== 'down' || before || this.isStopped) return;
    for (const request of [...replica.node.onLost]) request.nodeLost();
  }

  /** A head is published only with the ids needed to judge it, so a slow node stalls no other. */
  private async learnCheckpoints(tip: Tip): Promise<void> {
    for (let round = 0; round < CHECKPOINT_ROUNDS; round++) {
      const heights = this.ledger.checkpoints(tip).filter((height) => !tip.ids.has(height));
      if (heights.length === 0) return;
      await Promise.all(heights.map((height) => this.learnId(tip, height)));
    }
  }

  private async learnId(tip: Tip, height: number): Promise<void> {
    const { adapter, name } = this.ledger;
    rememberId(tip, height, (await adapter.blockId(this.replica.node.link, name, height)) ?? null);
  }
}

function toAbsence(error: unknown): Absence {
  return error instanceof NodeNotReady
    ? { state: error.state, reason: error.message }
    : { state: 'down', reason: describeFailure(error) };
}
