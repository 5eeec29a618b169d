import { NodeNotReady, type ChainAdapter } from '../../src/chains/adapter.js';
import type { Clock, Timer } from '../../src/clock.js';
import { describeFailure } from '../upstream/transport-errors.js';
import type { Absence, Present, Replica } from './replica.js';
import { rememberId, tipAt, type Tip } from './tip.js';

/** What a watcher needs of its ledger. */
export interface Watched {
  readonly name: string;
  readonly adapter: ChainAdapter;
  readonly clock: Clock;
  readonly probeInterval: number;
  readonly served: { readonly height: number };
  /** The heights whose ids must be known before `tip` can be judged. */
  checkpoints(tip: Tip): number[];
  /** Whether the replica is expected to get a block at any moment. */
  isCatchingUp(replica: Replica): boolean;
  publish(change: () => void): Promise<void>;
}

const FIRST_HURRIED_MS = 15;
/** The served height may move while ids are fetched, but a fast chain must not starve a head. */
const CHECKPOINT_ROUNDS = 3;

/** Keeps one replica's head current. It never has more than one probe under way. */
export class HeadWatcher {
  private timer: Timer | undefined;
  private probing = false;
  private stopped = false;
  private surveyedAt = -Infinity;
  private hurriedDelay = Infinity;
  /** Served by the next probe to begin. */
  private waiting: (() => void)[] | undefined;
  private isInLine = false;
  private readonly fetching = new Set<number>();

  constructor(
    private readonly replica: Replica,
    private readonly ledger: Watched,
    /** The share of an interval by which its surveys lead, so that the fleet's are spread out. */
    private phase: number,
  ) {}

  /** Calls `done` after a probe that began after this call. One probe serves all who wait. */
  probe(done?: () => void): void {
    this.waiting ??= [];
    if (done) this.waiting.push(done);
    if (!this.probing) void this.run();
  }

  /** Probes after `delay`, and then often for as long as the replica is about to catch up. */
  hurry(delay: number): void {
    this.hurriedDelay = FIRST_HURRIED_MS;
    if (delay === 0 || this.probing) return this.probe();
    if (this.isInLine) return;
    this.isInLine = true;
    this.timer?.cancel();
    this.timer = this.ledger.clock.after(delay, () => this.probe());
  }

  /** Looks up a block id in the background. */
  fetchId({ tip }: Present, height: number): void {
    if (this.fetching.has(height) || tip.ids.has(height)) return;
    this.fetching.add(height);
    void this.learnId(tip, height)
      .finally(() => this.fetching.delete(height))
      .then(
        () => this.ledger.publish(() => undefined),
        // An old block may be pruned, but a node that cannot show a current one cannot be judged.
        (error: unknown) => (height >= this.ledger.served.height ? this.lose(error) : undefined),
      );
  }

  stop(): void {
    this.stopped = true;
    this.timer?.cancel();
  }

  private async run(): Promise<void> {
    this.probing = true;
    this.isInLine = false;
    this.timer?.cancel();
    while (this.waiting) {
      const served = this.waiting;
      this.waiting = undefined;
      if (!this.stopped) await this.probeOnce();
      for (const done of served) done();
    }
    this.probing = false;
    if (!this.stopped) this.timer = this.ledger.clock.after(this.nextDelay(), () => this.probe());
  }

  private nextDelay(): number {
    const { ledger } = this;
    const untilSurvey = Math.max(1, this.surveyedAt + ledger.probeInterval - ledger.clock.now());
    this.hurriedDelay = ledger.isCatchingUp(this.replica) ? this.hurriedDelay * 1.5 : Infinity;
    return Math.ceil(Math.min(this.hurriedDelay, untilSurvey));
  }

  private async probeOnce(): Promise<void> {
    const { replica, ledger } = this;
    let tip: Tip;
    try {
      tip = await this.readTip();
      if (tip === replica.tip && !replica.absence) return;
      await this.learnCheckpoints(tip);
    } catch (error) {
      return this.lose(error);
    }
    await ledger.publish(() => {
      if (tip !== replica.tip) replica.movedAt = ledger.clock.now();
      replica.tip = tip;
      replica.absence = undefined;
    });
  }

  private async lose(error: unknown): Promise<void> {
    const { replica } = this;
    const before = replica.absence;
    const absence = toAbsence(error);
    if (absence.reason === before?.reason) return;
    await this.ledger.publish(() => (replica.absence = absence));
    if (absence.state !== 'down' || before || this.stopped) return;
    for (const attempt of [...replica.node.onLost]) attempt.nodeLost();
  }

  private async readTip(): Promise<Tip> {
    const { node, tip, absence, standing } = this.replica;
    const { adapter, clock, name, probeInterval } = this.ledger;
    // Timers may fire a little early.
    const isSurvey = absence !== undefined || clock.now() - this.surveyedAt > probeInterval - 2;
    if (isSurvey) {
      this.surveyedAt = clock.now() - this.phase * probeInterval;
      this.phase = 0;
    }
    const head = await adapter.head(node.link, name, isSurvey ? undefined : tip?.head);
    const wasAway = absence !== undefined && absence.state !== 'unknown';
    if (wasAway || (standing !== 'credible' && head.id !== tip?.head.id)) node.forgetIdentity();
    if (isSurvey) await node.identify(adapter, clock);
    const { network } = node.identity;
    const isSame = head.id === tip?.head.id && head.height === tip.head.height;
    return isSame && network === tip.network ? tip : tipAt(head, network, tip);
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
