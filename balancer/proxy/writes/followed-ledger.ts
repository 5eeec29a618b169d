import type { WriteLookup } from '../../../src/chains/adapter.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Replica } from '../../consensus/replica.js';
import { writersFor } from '../balance/select.js';
import { isRefusal, Task, type Service } from '../service.js';
import type { TrackedWrite } from './tracked-write.js';

export interface Following {
  readonly host: { readonly config: PoolConfig };
  readonly counts: { confirmed: number; resent: number; lost: number };
  readonly resend: Service;
  lookup(): WriteLookup | undefined;
  /** The write will not be sent again, so its body can go. */
  forget(write: TrackedWrite): void;
}

/** Further behind than this, it is cheaper to look each write up than to read every block. */
const MAX_BLOCKS_READ = 64;
const LOOKUPS_AT_ONCE = 4;
const LOOKUPS_IN_A_ROUND = 64;
const ROUND_EVERY_MS = 200;
/** A write that no node holds, and that cannot be sent again, may yet be in so many blocks. */
const MISSING_FOR_BLOCKS = 3;
const GIVE_UP_AFTER_BLOCKS = 100;
const GIVE_UP_AFTER_MS = { least: 60_000, most: 86_400_000 };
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
    ledger.listeners.add(() => this.review());
  }

  /** Gives the write that is followed, which is an earlier one if the transaction is a repeat. */
  add(write: TrackedWrite, sentAt: number): TrackedWrite {
    const known = this.pending.get(write.id) ?? this.confirmed.get(write.id);
    if (known) return known;
    this.readTo = this.pending.size + this.lost.size > 0 ? Math.min(this.readTo, sentAt) : sentAt;
    this.lost.delete(write.id);
    this.pending.set(write.id, write);
    write.checkAt = write.pendingSince + this.checkInterval;
    this.review();
    return write;
  }

  review(): void {
    const { view } = this.ledger;
    const lookup = this.following.lookup();
    if (!lookup || view.holders.length === 0) return;
    if (view.epoch !== this.epoch) void this.recheckConfirmed(lookup);
    for (const write of this.confirmed.values()) {
      // Even a final block goes if every node rolls back, but the memory has a bound.
      const isSafe = write.height + MISSING_FOR_BLOCKS <= view.finalHeight;
      if (!isSafe && this.confirmed.size <= MAX_CONFIRMED) break;
      this.confirmed.delete(write.id);
      this.following.forget(write);
    }
    if (!this.isReading && this.readTo < view.height) void this.readBlocks(lookup);
    const isDue = this.ledger.clock.now() - this.checkedAt >= ROUND_EVERY_MS;
    if (!this.isChecking && this.pending.size > 0 && isDue) void this.checkOverdue(lookup);
  }

  /** By now a write should be in a block, and that block on a second node. */
  private get checkInterval(): number {
    const { blockTime, budget } = this.ledger.time;
    return Math.min(blockTime + budget, LONGEST_CHECK_INTERVAL_MS);
  }

  /** A node that holds the served block, and costs no fee if there is one. */
  private witness(): Replica | undefined {
    const { holders } = this.ledger.view;
    const own = holders.filter(({ node }) => !node.isThirdParty);
    const choice = own.length > 0 ? own : holders;
    return choice[Math.max(0, this.readTo) % choice.length];
  }

  private async readBlocks(lookup: WriteLookup): Promise<void> {
    const { ledger, pending, lost } = this;
    const { height, epoch } = ledger.view;
    const witness = this.witness();
    const isFar = height - this.readTo > MAX_BLOCKS_READ;
    if (!lookup.transactionsIn || isFar || pending.size + lost.size === 0 || !witness) {
      for (const write of pending.values()) write.checkAt = -Infinity;
      this.readTo = height;
      return;
    }
    this.isReading = true;
    const block = ++this.readTo;
    const branch = witness.tip?.ids;
    // Whatever a failure here misses is found when the write is overdue.
    const ids = await lookup.transactionsIn(witness.node.link, ledger.name, block).catch(() => []);
    const found = ids.flatMap((id) => pending.get(id) ?? lost.get(id) ?? []);
    if (found.length > 0 && (await this.isStillServed(witness, branch, block, epoch))) {
      for (const write of found) this.confirm(write, block);
    }
    this.isReading = false;
    this.review();
  }

  /** Whether what the node said of a block came from the served branch. */
  private async isStillServed(
    replica: Replica,
    branch: unknown,
    height: number,
    epoch: number,
  ): Promise<boolean> {
    const { ledger } = this;
    const isCurrent = await new Promise<boolean>((done) => ledger.pollers.probe(replica, done));
    const isUnmoved = replica.tip?.ids === branch && ledger.view.epoch === epoch;
    return isCurrent && isUnmoved && replica.snapshot.verifiedTo >= height;
  }

  /** `served` if it is confirmed by this, `held` in a pool or a later block, or else `missing`. */
  private async find(
    lookup: WriteLookup,
    replica: Replica,
    write: TrackedWrite,
  ): Promise<'served' | 'held' | 'missing'> {
    const { name, view } = this.ledger;
    const branch = replica.tip?.ids;
    const found = await lookup.find(replica.node.link, name, write.id);
    if (found === undefined) return 'missing';
    if (found === 'pending' || found > view.height) return 'held';
    if (!(await this.isStillServed(replica, branch, found, view.epoch))) return 'held';
    this.confirm(write, found);
    return 'served';
  }

  private async checkOverdue(lookup: WriteLookup): Promise<void> {
    const now = (this.checkedAt = this.ledger.clock.now());
    const due = [...this.pending.values()].filter(({ checkAt }) => checkAt <= now);
    if (due.length === 0) return;
    this.isChecking = true;
    const round = due.slice(0, LOOKUPS_IN_A_ROUND);
    const missing = new Set<TrackedWrite>();
    await inTurns(round, async (write) => {
      // The longer a write has waited, the less often it is looked for.
      write.checkAt = now + Math.max(this.checkInterval, (now - write.pendingSince) / 8);
      if (await this.isMissing(lookup, write).catch(() => false)) missing.add(write);
      else write.missingSince = undefined;
    });
    // In the order of their acknowledgement, since a later one may depend on an earlier one.
    for (const write of round) {
      if (write.state !== 'pending') continue;
      await (missing.has(write) ? this.recover(write) : this.spread(lookup, write));
      if (this.pending.has(write.id) && this.hasWaitedTooLong(write)) {
        this.lose(write, 'no block took it in time');
      }
    }
    this.isChecking = false;
  }

  /** Whether it is neither in a block nor with any node that could get it into one. */
  private async isMissing(lookup: WriteLookup, write: TrackedWrite): Promise<boolean> {
    const { ledger } = this;
    const writers = writersFor(this.following.host.config, ledger).filter((it) => it.height >= 0);
    // Any relay may pass it on, and the one that took it knows best.
    const isRelayed = writers.every(({ writeRole }) => writeRole === 'relay');
    const keepers =
      isRelayed && writers.includes(write.taker) ? [write.taker] : writers.slice(0, 4);
    const witness = this.witness();
    if (witness && !keepers.includes(witness)) {
      if ((await this.find(lookup, witness, write)) === 'served') return false;
    }
    for (const keeper of keepers) {
      if ((await this.find(lookup, keeper, write)) !== 'missing') return false;
    }
    return keepers.length > 0;
  }

  private async recover(write: TrackedWrite): Promise<void> {
    const { height } = this.ledger.view;
    const missedFor = height - (write.missingSince ??= height);
    if (!write.resendable) {
      const reason = 'no node holds it, and it cannot safely be sent again';
      if (missedFor >= MISSING_FOR_BLOCKS) this.lose(write, reason);
      return;
    }
    const wasTaken = await this.resend(write);
    if (wasTaken === false && missedFor >= MISSING_FOR_BLOCKS) {
      this.lose(write, 'no node holds it, and it was turned down when it was sent again');
    }
  }

  /** A relay that is cut off from its peers holds a write for ever, so another is offered it. */
  private async spread(lookup: WriteLookup, write: TrackedWrite): Promise<void> {
    const { ledger, following } = this;
    if (!write.resendable || write.taker.writeRole !== 'relay') return;
    const others = writersFor(following.host.config, ledger).filter(
      (it) => it !== write.taker && !it.node.isThirdParty && ledger.view.holders.includes(it),
    );
    const other = others[write.resends % others.length];
    const found = other && (await this.find(lookup, other, write).catch(() => undefined));
    if (found === 'missing') await this.resend(write, other);
  }

  /** Whether a node took it. Undefined if none could be asked. */
  private async resend(write: TrackedWrite, only?: Replica): Promise<boolean | undefined> {
    const request = write.resendable?.derive();
    if (!request) return undefined;
    if (only) request.restriction = { only, taken: new Map(), isBackground: true };
    const result = await new Task().ask(this.following.resend, request);
    if (isRefusal(result) || !result.replica) return undefined;
    write.resends++;
    this.following.counts.resent++;
    if (result.verdict.outcome !== 'good') return false;
    write.taker = result.replica;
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
  private async recheckConfirmed(lookup: WriteLookup): Promise<void> {
    const { ledger, confirmed } = this;
    const doubted = [...confirmed.values()];
    ({ epoch: this.epoch, height: this.readTo } = ledger.view);
    confirmed.clear();
    for (const write of this.pending.values()) write.checkAt = -Infinity;
    for (const write of doubted) {
      Object.assign(write, { state: 'pending', pendingSince: ledger.time.now, checkAt: Infinity });
      this.pending.set(write.id, write);
    }
    await inTurns(doubted, async (write) => {
      const witness = this.witness();
      if (witness) await this.find(lookup, witness, write).catch(() => undefined);
      write.checkAt = -Infinity;
    });

    const dropped = doubted.filter(({ state }) => state !== 'confirmed');
    if (dropped.length === 0) return;
    const ids = [...new Set(dropped.map(({ requestId }) => requestId))];
    const more = ids.length > NAMED_IN_AN_EVENT ? ', and more that `chainvane writes` lists' : '';
    const message = `The change of branch dropped ${dropped.length} confirmed writes, which are pending again: requests ${ids.slice(0, NAMED_IN_AN_EVENT).join(', ')}${more}`;
    ledger.record({ kind: 'writes-dropped', message });
  }

  private confirm(write: TrackedWrite, height: number): void {
    const { ledger } = this;
    if (write.state === 'confirmed') return;
    if (this.lost.delete(write.id)) {
      const message = `The write of request ${write.requestId}, which was reported lost, is in block ${height}`;
      ledger.record({ kind: 'write-found', message });
    }
    this.pending.delete(write.id);
    this.confirmed.set(write.id, write);
    if (write.height < 0) this.following.counts.confirmed++;
    write.settle(height);
  }

  private lose(write: TrackedWrite, reason: string): void {
    const { lost, following } = this;
    this.pending.delete(write.id);
    lost.set(write.id, write);
    if (lost.size > MAX_LOST) lost.delete(lost.keys().next().value as string);
    write.reason = reason;
    write.settle('lost');
    following.forget(write);
    following.counts.lost++;
    const message = `The write of request ${write.requestId} was acknowledged and is lost: ${reason}`;
    this.ledger.record({ kind: 'write-lost', message });
  }
}

async function inTurns<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
  const left = items.values();
  const worker = async (): Promise<void> => {
    for (const item of left) await work(item);
  };
  await Promise.all(Array.from({ length: LOOKUPS_AT_ONCE }, worker));
}
