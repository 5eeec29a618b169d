import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Clock, Timer } from '../../src/clock.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type { UpstreamNode } from '../upstream/node.js';
import { ChainTime, type TimeSource } from './chain-time.js';
import { commitIndex, type Commit } from './commit-index.js';
import { chooseFork, type ForkChoice, type Reversal } from './fork-choice.js';
import { Opening } from './opening.js';
import { Pollers } from './pollers.js';
import { outruns } from './progress.js';
import { ReadDemand } from './read-demand.js';
import { isPresent, Replica } from './replica.js';
import { ServedHeight } from './served-height.js';
import { holds, type Tip } from './tip.js';
import { TrackRecords, type Candidate } from './track-records.js';
import { EMPTY_VIEW, finalityOf, takeSnapshots, type View } from './view.js';

/** What a ledger needs of its pool. */
export interface LedgerHost extends TimeSource {
  readonly config: PoolConfig;
  readonly adapter: ChainAdapter;
  readonly record: RecordEvent;
  /** Whether the served height can be saved. */
  readonly isDurable: boolean;
  readonly renamedNetworks: Map<string, string | undefined>;
  savedTip(ledger: string): Tip | undefined;
  saveTip(ledger: string, tip: Tip | undefined): Promise<void>;
}

const REVERSALS: Record<Reversal, string> = {
  reorg: 'the nodes moved to another branch',
  rollback: 'the nodes that held it rolled back',
  abandoned: 'no credible node holds it, and the chain goes on without it',
};
/** A node that hangs delays the first vote by no more than this. */
const FIRST_VOTE_MS = 2000;
const NO_COMMIT: Commit = { highest: undefined, roomy: undefined };

const isPrimary = ({ node }: Replica): boolean => !node.config.backup;

/**
 * The main chain or one side chain. Data moves one way: pollers report heads, the fork choice and
 * the commit index judge them, the served height follows, and a new view is published.
 */
export class Ledger {
  view: View = EMPTY_VIEW;
  replicas: readonly Replica[] = [];
  /** False until the first probes are in. A vote among the first to answer could be captured. */
  isOpen = false;
  /** Stays true when nodes are added, so that a reload does not make the balancer unready. */
  hasProbedAll = false;
  readonly time: ChainTime;
  readonly served: ServedHeight;
  readonly pollers = new Pollers(this);
  readonly demand = new ReadDemand();
  /** Called with each new view. */
  readonly listeners = new Set<() => void>();
  private readonly records: TrackRecords;
  private readonly firstVote: Timer;
  private commit = NO_COMMIT;
  private heldAt: number;
  private opening: Opening | undefined;
  private news: { changes: (() => void)[]; judged: Promise<void> } | undefined;

  constructor(
    readonly name: string,
    private readonly host: LedgerHost,
  ) {
    const { clock } = host;
    const tip = host.savedTip(name);
    const save = (next: Tip | undefined): Promise<void> => host.saveTip(name, next);
    this.time = new ChainTime(host);
    this.records = new TrackRecords(this.time);
    this.served = new ServedHeight(tip, clock, save, () => this.publishView());
    this.view = { ...EMPTY_VIEW, served: tip, height: this.served.height };
    this.heldAt = clock.now();
    this.firstVote = clock.after(FIRST_VOTE_MS, () => this.open());
  }

  get adapter(): ChainAdapter {
    return this.host.adapter;
  }

  get clock(): Clock {
    return this.host.clock;
  }

  /** Milliseconds since the served height last moved. */
  get idle(): number {
    return this.clock.now() - this.served.movedAt;
  }

  readonly record: RecordEvent = (event) => this.host.record({ ...event, ledger: this.name });

  setNodes(nodes: readonly UpstreamNode[]): void {
    const existing = new Map(this.replicas.map((replica) => [replica.node, replica]));
    this.replicas = nodes.map((node) => existing.get(node) ?? new Replica(node));
    this.pollers.setReplicas(this.replicas, () => {
      this.hasProbedAll ||= this.replicas.every(({ absence }) => absence?.state !== 'unknown');
      if (this.hasProbedAll) this.open();
    });
    this.judge();
  }

  /** Asks that `height` be served without waiting for headroom. False if it may not be, yet. */
  raiseTo(height: number): boolean {
    if (height <= this.served.rising) return true;
    const { highest } = this.commit;
    if (!highest || highest.head.height < height) return false;
    return this.raise(highest);
  }

  /** Takes on the served block of the other balancers, or none, at an operator's word. */
  adopt(tip: Tip | undefined): void {
    this.commit = NO_COMMIT;
    if (tip && tip.head.height > this.served.height) this.served.follow(tip);
    else this.served.replace(tip);
    this.judge();
  }

  /** Applies a probe's finding. Those that come in together are judged together. */
  publish(change: () => void): Promise<void> {
    this.news ??= {
      changes: [],
      judged: this.pollers.gatherNews().then(() => {
        for (const apply of this.news?.changes ?? []) apply();
        this.news = undefined;
        this.judge();
      }),
    };
    this.news.changes.push(change);
    return this.news.judged;
  }

  /** Judges every head afresh, and lets the served height follow. */
  judge(): void {
    if (!this.isOpen) return;
    const { served, time, replicas } = this;
    const tips = replicas.filter(isPresent).map(({ tip }) => tip);
    served.nameNetwork(tips, this.host.renamedNetworks);
    const choice = this.chooseFork();
    for (const [{ replica }, height] of choice.lookups) this.pollers.fetchId(replica, height);
    // With no served block to lean on, the first vote waits until every tip is compared.
    if (!served.tip && choice.lookups.length > 0) return;

    const { winner, reversal } = choice;
    this.commit = this.commitIndex(choice);
    const { highest, roomy } = this.commit;
    const committed = Math.max(highest?.head.height ?? -1, reversal ? -1 : served.rising);
    this.records.apply(choice, replicas.length, committed);
    if (highest) time.observe(highest.head.height);
    if (winner) {
      this.opening ??= this.openingFor(winner.members);
      this.opening.review(committed, choice.lookups.length > 0);
    } else if (served.height < (this.opening?.height ?? -1)) this.opening = undefined;

    if (reversal && winner) return this.reverse(reversal, highest ?? winner.leader.tip);
    if (roomy) this.raise(roomy);
    this.publishView();
  }

  stop(): void {
    this.isOpen = false;
    this.firstVote.cancel();
    this.pollers.setReplicas([]);
  }

  private get copies(): number {
    return Math.min(this.host.config.copies, Math.max(1, this.replicas.filter(isPrimary).length));
  }

  private open(): void {
    if (this.isOpen || this.replicas.length === 0) return;
    this.firstVote.cancel();
    this.isOpen = true;
    this.judge();
  }

  private chooseFork(): ForkChoice<Candidate> {
    const { replicas, records, time, adapter, idle } = this;
    const { tip } = this.served;
    const holders = replicas.filter((replica) => records.hasHeld(replica, tip)).length;
    return chooseFork({
      voters: replicas.filter(isPresent).map((replica) => records.candidate(replica, tip)),
      configured: replicas.length,
      served: tip && { tip, idle, holders, unheld: time.now - this.heldAt },
      network: this.host.config.network,
      finalityDepth: adapter.finalityDepth,
      time,
    });
  }

  private commitIndex({ winner, standings, reversal }: ForkChoice<Candidate>): Commit {
    const { served, time, demand, host } = this;
    const inService = winner?.members.filter(({ replica }) => replica.isInService) ?? [];
    const primaries = inService.filter(({ replica }) => isPrimary(replica));
    const [leader, primary] = [inService[0], primaries[0]];
    const needsBackups =
      !primary ||
      (!reversal && primary.tip.head.height < served.height) ||
      (leader !== undefined && outruns(leader, primary, time));
    const credible = [...standings].filter(
      ([{ replica }, standing]) =>
        standing === 'credible' && replica.isInService && isPrimary(replica),
    );
    return commitIndex({
      members: needsBackups ? inService : primaries,
      rivals: credible.length - primaries.length,
      served: reversal ? undefined : served.tip,
      copies: this.copies,
      mayLowerCopies: host.isDurable || served.height < (this.opening?.height ?? Infinity),
      demand,
      time,
    });
  }

  private openingFor(members: readonly Candidate[]): Opening {
    const isAnyAbsent = this.replicas.some((replica) => replica.absence && isPrimary(replica));
    const heights = members.map(({ tip }) => tip.head.height);
    return new Opening({ heights, copies: this.copies, isAnyAbsent }, this.time);
  }

  private raise(tip: Tip): boolean {
    const { served } = this;
    const descends = !served.tip || holds(tip, served.tip);
    if (descends) served.raise(tip);
    return descends;
  }

  private reverse(reversal: Reversal, tip: Tip): void {
    const { height } = this.served;
    const to = tip.head.height;
    const move = to === height ? `was replaced at ${to}` : `went from ${height} to ${to}`;
    const message = `The served height ${move}: ${REVERSALS[reversal]}`;
    this.record({ kind: reversal, message });
    if (this.opening) this.opening.height = -1;
    this.served.replace(tip);
  }

  private publishView(): void {
    const { replicas, opening, view: before, pollers } = this;
    const { tip, height, rising, epoch } = this.served;
    const { maxLag, whenBehind } = this.host.config;
    const now = this.clock.now();
    const taken = takeSnapshots(replicas, tip, epoch !== before.epoch, (replica, at) =>
      pollers.fetchId(replica, at),
    );
    for (const [index, replica] of replicas.entries()) {
      replica.snapshot = taken[index] ?? replica.snapshot;
      if (!tip || replica.snapshot.verifiedTo < height) continue;
      this.records.sawWith(replica, tip);
      this.heldAt = now;
    }

    const usable = replicas.filter((replica) => replica.height >= 0 && replica.isInService);
    const top = usable.reduce((highest, replica) => Math.max(highest, replica.height), -1);
    const best = tip ? Math.min(top, Math.max(rising, this.commit.highest?.head.height ?? -1)) : -1;
    const floor = Math.max(height, opening?.height ?? -1) - maxLag;
    const finality = finalityOf(
      usable.filter(({ isAsleep }) => !isAsleep),
      height,
    );
    const isSame =
      taken.length === before.snapshot.length &&
      taken.every((one, index) => one === before.snapshot[index]);
    this.view = {
      epoch,
      served: tip,
      height,
      rising,
      best,
      floor: whenBehind === 'serve' && best >= 0 ? Math.min(floor, best, height) : floor,
      finalHeight: finality.finalHeight ?? height - this.adapter.finalityDepth,
      finality,
      usable,
      holders: usable.filter(({ snapshot }) => tip && snapshot.verifiedTo >= height),
      snapshot: isSame ? before.snapshot : taken,
    };
    pollers.review(before);
    for (const listener of [...this.listeners]) listener();
  }
}
