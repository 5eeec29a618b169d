import type { PoolConfig } from '../../../src/config/pool-schema.js';
import { DAY_MS } from '../../../src/duration.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Replica } from '../../consensus/replica.js';
import { isRefusal, Task } from '../service.js';
import type { WriteJournal } from './journal.js';
import type { TrackedWrite } from './tracked-write.js';
import { WriteFinder } from './write-finder.js';

export interface WriteCounts {
  /** Each write counts once, though a reorg may have it confirmed again. */
  confirmed: number;
  resent: number;
  lost: number;
}

export interface Following {
  readonly host: { readonly config: PoolConfig };
  readonly counts: WriteCounts;
  readonly journal: WriteJournal;
  /** The write will not be sent again. */
  dropBody(write: TrackedWrite): void;
}

/** Further behind than this, it is cheaper to look each write up than to read every block. */
const MAX_BLOCKS_READ = 64;
/** The same where a look-up would not reach so far back. */
const MAX_BLOCKS_READ_IF_SHALLOW = 10_000;
const LOOKUPS_AT_ONCE = 4;
const LOOKUPS_IN_A_ROUND = 64;
const ROUND_EVERY_MS = 200;
/** A write that no node holds, and that cannot be sent again, may yet be in so many blocks. */
const MISSING_FOR_BLOCKS = 3;
const GIVE_UP_AFTER_BLOCKS = 100;
const GIVE_UP_AFTER_MS = { least: 60_000, most: DAY_MS };
const LONGEST_CHECK_INTERVAL_MS = 60_000;
const MAX_LOST = 10_000;
const MAX_CONFIRMED = 100_000;
const NAMED_IN_AN_EVENT = 20;

/** The acknowledged writes of one ledger. */
export class FollowedLedger {
  readonly pending = new Map<string, TrackedWrite>();
  /** A lost write is still looked for in new blocks. */
  readonly lost = new Map<string, TrackedWrite>();
  /** In a served block that is not final yet. Oldest first. */
  private readonly confirmed = new Map<string, TrackedWrite>();
  private readonly finder: WriteFinder;
  private readTo: number;
  private epoch: number;
  private isReading = false;
  private isChecking = false;
  private checkedAt = -Infinity;

  constructor(
    private readonly ledger: Ledger,
    private readonly following: Following,
  ) {
    ({ height: this.readTo, epoch: this.epoch } = ledger.view);
    this.finder = new WriteFinder(ledger, following.host);
    ledger.listeners.add(this.review);
  }

  /** Gives the write that is followed, which is an earlier one if the transaction is a repeat. */
  add(write: TrackedWrite): TrackedWrite {
    const { pending, lost } = this;
    const known = pending.get(write.id) ?? this.confirmed.get(write.id);
    if (known) return known;
    const { sentAt } = write.entry;
    this.readTo = pending.size + lost.size > 0 ? Math.min(this.readTo, sentAt) : sentAt;
    lost.delete(write.id);
    this.makePending(write, this.ledger.clock.now() + this.checkInterval);
    return write;
  }

  /** Takes up writes that nobody followed for a while. Any of them may be in a block by now. */
  resume(writes: Iterable<TrackedWrite>): void {
    const lost: TrackedWrite[] = [];
    for (const write of writes) {
      if (!write.isLost) this.add(write).checkAt = -Infinity;
      else if (!this.pending.has(write.id) && !this.confirmed.has(write.id)) lost.push(write);
    }
    for (const write of lost) this.lost.set(write.id, write);
    void inTurns(lost, (write) => this.confirmIfServed(write));
  }

  /** Stops, and gives up every write that is not final. */
  release(): TrackedWrite[] {
    this.ledger.listeners.delete(this.review);
    const kinds = [this.pending, this.confirmed, this.lost];
    const writes = kinds.flatMap((kind) => [...kind.values()]);
    for (const kind of kinds) kind.clear();
    return writes;
  }

  readonly review = (): void => {
    const { view, clock } = this.ledger;
    if (view.holders.length === 0) return;
    if (view.epoch !== this.epoch) void this.recheckConfirmed();
    // Even a final block goes if every node rolls back, but the memory has a bound.
    const safeHeight = view.finalHeight - MISSING_FOR_BLOCKS;
    this.forgetOldest(this.confirmed, MAX_CONFIRMED, ({ height }) => height <= safeHeight);
    this.forgetOldest(this.lost, MAX_LOST, (write) => write.hasExpired(clock.wall()));
    if (!this.isReading && this.readTo < view.height) void this.readNextBlock();
    const isDue = clock.now() - this.checkedAt >= ROUND_EVERY_MS;
    if (!this.isChecking && this.pending.size > 0 && isDue) void this.checkOverdue();
  };

  /** By now a write should be in a block, and that block on a second node. */
  private get checkInterval(): number {
    const { blockTime, budget } = this.ledger.time;
    return Math.min(blockTime + budget, LONGEST_CHECK_INTERVAL_MS);
  }

  private forgetOldest(
    writes: Map<string, TrackedWrite>,
    limit: number,
    isOver: (write: TrackedWrite) => boolean,
  ): void {
    for (const write of writes.values()) {
      if (!isOver(write) && writes.size <= limit) return;
      writes.delete(write.id);
      this.following.dropBody(write);
      this.following.journal.remove(write.entry);
    }
  }

  private async readNextBlock(): Promise<void> {
    const { ledger, pending, lost } = this;
    const { height } = ledger.view;
    const lookup = ledger.adapter.writes;
    const most = lookup?.isShallow ? MAX_BLOCKS_READ_IF_SHALLOW : MAX_BLOCKS_READ;
    if (!lookup?.transactionsIn || height - this.readTo > most || pending.size + lost.size === 0) {
      for (const write of pending.values()) write.checkAt = -Infinity;
      this.readTo = height;
      return;
    }
    this.isReading = true;
    const block = ++this.readTo;
    // Whatever a failure here misses is found when the write is overdue.
    const found = await this.finder.inBlock(block, (id) => pending.get(id) ?? lost.get(id));
    for (const write of found) this.confirm(write, block);
    this.isReading = false;
    this.review();
  }

  private async checkOverdue(): Promise<void> {
    const now = (this.checkedAt = this.ledger.clock.now());
    const due = [...this.pending.values()].filter(({ checkAt }) => checkAt <= now);
    if (due.length === 0) return;
    this.isChecking = true;
    const round = due.sort((a, b) => a.checkAt - b.checkAt || 0).slice(0, LOOKUPS_IN_A_ROUND);
    const missing = new Set<TrackedWrite>();
    await inTurns(round, async (write) => {
      // The longer a write has waited, the less often it is looked for.
      write.checkAt = now + Math.max(this.checkInterval, (now - write.pendingSince) / 8);
      const found = await this.finder.anywhere(write);
      if (found === 'missing') missing.add(write);
      else write.missingSince = undefined;
      if (typeof found === 'number') this.confirm(write, found);
    });
    // In the order of their acknowledgement, since a later one may depend on an earlier one.
    for (const write of round.sort((a, b) => a.entry.acknowledgedAt - b.entry.acknowledgedAt)) {
      if (!this.pending.has(write.id)) continue;
      await (missing.has(write) ? this.recover(write) : this.spread(write));
      if (this.hasWaitedTooLong(write)) this.lose(write, 'no block took it in time');
    }
    this.isChecking = false;
  }

  private async recover(write: TrackedWrite): Promise<void> {
    const { height } = this.ledger.view;
    write.missingSince ??= height;
    const isOverdue = Math.min(height, this.readTo) - write.missingSince >= MISSING_FOR_BLOCKS;
    if (!write.resendable) {
      if (isOverdue) this.lose(write, 'no node holds it, and no signed copy is at hand to send');
    } else if ((await this.resend(write)) === false && isOverdue) {
      this.lose(write, 'no node holds it, and it was turned down when it was sent again');
    }
  }

  private async spread(write: TrackedWrite): Promise<void> {
    const other = write.resendable && (await this.finder.relayWithout(write));
    if (other) await this.resend(write, other);
  }

  /** Whether a node took it. Undefined if none could be asked. */
  private async resend(write: TrackedWrite, only?: Replica): Promise<boolean | undefined> {
    const { resendable } = write;
    if (!resendable) return undefined;
    const request = resendable.request.derive();
    if (only) request.restriction = { only, taken: new Map(), isBackground: true };
    const result = await new Task().ask(resendable.send, request);
    if (isRefusal(result) || !result.replica) return undefined;
    write.resends++;
    this.following.counts.resent++;
    if (result.verdict.outcome !== 'good') return false;
    write.taker = result.replica.node.name;
    write.missingSince = undefined;
    this.ledger.pollers.expectBlock(result.replica);
    return true;
  }

  private hasWaitedTooLong({ pendingSince }: TrackedWrite): boolean {
    const { least, most } = GIVE_UP_AFTER_MS;
    const { blockTime, now } = this.ledger.time;
    // Where blocks come at random, a pool may rightly hold a write through any number of them.
    if (this.ledger.adapter.hasRandomGaps) return now - pendingSince > most;
    return now - pendingSince > Math.min(Math.max(GIVE_UP_AFTER_BLOCKS * blockTime, least), most);
  }

  /** The served branch has changed, so each write in a block that was not final is looked up. */
  private async recheckConfirmed(): Promise<void> {
    const { ledger, confirmed } = this;
    const doubted = [...confirmed.values()];
    ({ epoch: this.epoch, height: this.readTo } = ledger.view);
    confirmed.clear();
    for (const write of this.pending.values()) write.checkAt = -Infinity;
    for (const write of doubted) this.makePending(write, Infinity);
    await inTurns(doubted, async (write) => {
      await this.confirmIfServed(write);
      write.checkAt = -Infinity;
    });

    const dropped = doubted.filter(({ id }) => this.pending.has(id));
    if (dropped.length === 0) return;
    const ids = [...new Set(dropped.map(({ entry }) => entry.requestId))];
    const more = ids.length > NAMED_IN_AN_EVENT ? ', and more that `chainvane writes` lists' : '';
    const message = `The change of branch dropped ${dropped.length} confirmed writes, which are pending again: requests ${ids.slice(0, NAMED_IN_AN_EVENT).join(', ')}${more}`;
    ledger.record({ kind: 'writes-dropped', message });
  }

  private makePending(write: TrackedWrite, checkAt: number): void {
    const pendingSince = this.ledger.clock.now();
    Object.assign(write, { isConfirmed: false, missingSince: undefined, pendingSince, checkAt });
    this.pending.set(write.id, write);
  }

  private async confirmIfServed(write: TrackedWrite): Promise<void> {
    const found = await this.finder.onServedBranch(write);
    if (typeof found === 'number') this.confirm(write, found);
  }

  private confirm(write: TrackedWrite, height: number): void {
    const { id, isLost, entry } = write;
    // During the look-up it may have been confirmed, released, or made again by its client.
    const list = isLost ? this.lost : this.pending;
    if (list.get(id) !== write) return;
    list.delete(id);
    this.confirmed.set(id, write);
    if (write.height < 0) this.following.counts.confirmed++;
    write.confirm(height);
    if (!isLost) return;
    void this.following.journal.save(write.entry);
    const message = `The write of request ${entry.requestId}, which was reported lost, is in block ${height}`;
    this.ledger.record({ kind: 'write-found', message });
  }

  private lose(write: TrackedWrite, reason: string): void {
    const { following } = this;
    if (!this.pending.delete(write.id)) return;
    this.lost.set(write.id, write);
    write.lose(reason, this.ledger.record);
    following.dropBody(write);
    following.counts.lost++;
    void following.journal.save(write.entry);
  }
}

async function inTurns<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const left = items.values();
  const worker = async (): Promise<void> => {
    for (const item of left) await work(item);
  };
  await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, worker));
}
