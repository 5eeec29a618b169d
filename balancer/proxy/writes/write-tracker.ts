// Follows each acknowledged write until the served height covers it, and then until that block is
// final. One that is overdue or was dropped is sent again if it is signed, and is reported if lost.
import type { ChainAdapter } from '../../../src/chains/adapter.js';
import { repeat, type Clock } from '../../../src/clock.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Request } from '../request.js';
import type { Service } from '../service.js';
import { FollowedLedger, type WriteCounts } from './followed-ledger.js';
import type { JournalEntry, WriteJournal } from './journal.js';
import { TrackedWrite, type Resendable, type WriteStatus } from './tracked-write.js';
import type { UnclaimedWrites } from './unclaimed-writes.js';

export interface WriteHost {
  readonly name: string;
  readonly adapter: ChainAdapter;
  readonly config: PoolConfig;
  readonly clock: Clock;
  readonly ledgers: ReadonlyMap<string, Ledger>;
  readonly onStop: Set<() => void>;
}

/** What all the pools of a balancer share. */
export interface WriteServices {
  readonly journal: WriteJournal;
  readonly unclaimed: UnclaimedWrites;
}

/** The transactions of one request, as they are followed. */
export interface Followed {
  /** Whether a balancer that is killed now would know of them when it starts again. */
  readonly saved: Promise<boolean>;
  /** Gives the height that holds them all, once it is served. */
  outcome(): Promise<number | 'lost'>;
}

const MAX_PENDING = 100_000;
const FEW_PENDING = 1000;
/** Past this the oldest bodies go. Their writes are still followed, but cannot be sent again. */
const MAX_BODY_BYTES = 64 * 2 ** 20;
/** What a kept request costs beside its body. */
const OVERHEAD_BYTES = 2048;
const TICK_MS = 250;

export class WriteTracker {
  /** Since the balancer started. */
  readonly counts: WriteCounts = { confirmed: 0, resent: 0, lost: 0 };
  private readonly ledgers = new Map<Ledger, FollowedLedger>();
  /** The writes that hold a body, oldest first. */
  private readonly bodies = new Set<TrackedWrite>();
  private bodyBytes = 0;
  /** Counted at most once a tick, and only past the limit. */
  private pendingByClient: Map<string, number> | undefined;

  constructor(
    private readonly host: WriteHost,
    private readonly services: WriteServices,
  ) {
    const ticker = repeat(host.clock, TICK_MS, () => this.review());
    const countLoss = (pool: string): void => {
      if (pool === host.name) this.counts.lost++;
    };
    services.unclaimed.onLost.add(countLoss);
    host.onStop.add(() => {
      ticker.cancel();
      services.unclaimed.onLost.delete(countLoss);
      for (const ledger of this.ledgers.keys()) this.release(ledger);
    });
  }

  get canFollow(): boolean {
    return this.host.adapter.writes !== undefined;
  }

  get pendingCount(): number {
    let count = 0;
    for (const { pending } of this.ledgers.values()) count += pending.size;
    return count;
  }

  /** Past the limit, only clients with few pending writes may add more, up to twice as many. */
  isFullFor(client: string): boolean {
    const { pendingCount } = this;
    if (pendingCount < MAX_PENDING) return false;
    if (!this.pendingByClient) {
      const counts = (this.pendingByClient = new Map<string, number>());
      for (const { pending } of this.ledgers.values()) {
        for (const { owner } of pending.values()) counts.set(owner, (counts.get(owner) ?? 0) + 1);
      }
    }
    return pendingCount >= 2 * MAX_PENDING || (this.pendingByClient.get(client) ?? 0) > FEW_PENDING;
  }

  /** The writes that are pending, and the latest that were lost. */
  list(): WriteStatus[] {
    return [...this.ledgers.values()]
      .flatMap(({ pending, lost }) => [...pending.values(), ...lost.values()])
      .map(({ status }) => status);
  }

  /** Follows the transactions in the request's trace. `send` is how one is sent again. */
  follow(
    request: Request,
    { node, sentAt }: Pick<JournalEntry, 'node' | 'sentAt'>,
    send: Service,
  ): Followed | undefined {
    const { call, ledger, client, trace } = request;
    const ids = trace.transactions ?? [];
    if (!this.canFollow || ids.length === 0) return undefined;
    const followed = this.followed(ledger);
    const bytes = OVERHEAD_BYTES + (call.request.body?.length ?? 0) / ids.length;
    const writes = ids.map((transaction) => {
      const entry: JournalEntry = {
        state: 'pending',
        pool: this.host.name,
        ledger: ledger.name,
        transaction,
        requestId: trace.id,
        route: call.route,
        client: client.config?.name ?? null,
        node,
        acknowledgedAt: ledger.clock.wall(),
        sentAt,
        reason: null,
      };
      const write = followed.add(new TrackedWrite(entry, client.key));
      if (call.kind !== 'signed-write' || write.resendable) return write;
      const alone = call.resend?.(transaction) ?? (ids.length === 1 ? call : undefined);
      if (alone) this.keepBody(write, { request: request.detach(alone), send, bytes });
      return write;
    });
    const saving = writes.map(({ entry }) => this.services.journal.save(entry));
    followed.review();
    return {
      saved: Promise.all(saving).then((saved) => saved.every(Boolean)),
      async outcome() {
        const outcomes = await Promise.all(writes.map((write) => write.outcome()));
        const heights = outcomes.filter((outcome) => outcome !== 'lost');
        return heights.length < outcomes.length ? 'lost' : Math.max(...heights);
      },
    };
  }

  /** Ledgers come and go with reloads and with their nodes, and their writes outlive them. */
  private review(): void {
    const { name: pool, ledgers } = this.host;
    this.pendingByClient = undefined;
    for (const [ledger, followed] of this.ledgers) {
      if (this.canFollow && ledgers.get(ledger.name) === ledger) followed.review();
      else this.release(ledger);
    }
    for (const ledger of ledgers.values()) {
      if (ledger.view.holders.length === 0 || !this.canFollow) continue;
      const writes = this.services.unclaimed.claim(pool, ledger.name);
      if (writes) this.followed(ledger).resume(writes);
    }
  }

  private followed(ledger: Ledger): FollowedLedger {
    const { host, counts, services } = this;
    let followed = this.ledgers.get(ledger);
    if (!followed) {
      const dropBody = (write: TrackedWrite): void => this.dropBody(write);
      followed = new FollowedLedger(ledger, { host, counts, journal: services.journal, dropBody });
      this.ledgers.set(ledger, followed);
    }
    return followed;
  }

  private release(ledger: Ledger): void {
    const writes = this.ledgers.get(ledger)?.release() ?? [];
    this.ledgers.delete(ledger);
    for (const write of writes) this.dropBody(write);
    this.services.unclaimed.add(writes);
  }

  private keepBody(write: TrackedWrite, resendable: Resendable): void {
    write.resendable = resendable;
    this.bodies.add(write);
    this.bodyBytes += resendable.bytes;
    if (this.bodyBytes <= MAX_BODY_BYTES) return;
    // The client that holds most gives way, so that it cannot cost another client its resends.
    const held = new Map<string, number>();
    for (const { owner, resendable: kept } of this.bodies) {
      held.set(owner, (held.get(owner) ?? 0) + (kept?.bytes ?? 0));
    }
    const most = Math.max(...held.values());
    for (const old of this.bodies) {
      if (this.bodyBytes <= 0.9 * MAX_BODY_BYTES) break;
      if (old.isConfirmed || held.get(old.owner) === most) this.dropBody(old);
    }
  }

  private dropBody(write: TrackedWrite): void {
    this.bodies.delete(write);
    this.bodyBytes -= write.resendable?.bytes ?? 0;
    write.resendable = undefined;
  }
}
