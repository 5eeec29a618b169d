// Follows each acknowledged write until the served height covers it, and then until that block is
// final. One that is overdue or was dropped is sent again if it is signed, and is reported if lost.
import type { ChainAdapter, WriteLookup } from '../../../src/chains/adapter.js';
import { repeat, type Clock, type Timer } from '../../../src/clock.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Replica } from '../../consensus/replica.js';
import { FollowedLedger } from './followed-ledger.js';
import type { Request } from '../request.js';
import type { Service } from '../service.js';
import { TrackedWrite, type WriteStatus } from './tracked-write.js';

export interface WriteHost {
  readonly adapter: ChainAdapter;
  readonly config: PoolConfig;
  readonly clock: Clock;
  readonly onStop: Set<() => void>;
}

export interface WriteCounts {
  /** Each write counts once, though a reorg may have it confirmed again. */
  confirmed: number;
  resent: number;
  lost: number;
}

const MAX_PENDING = 100_000;
const FEW_PENDING = 1000;
/** Past this the oldest bodies go. Their writes are still followed, but cannot be sent again. */
const MAX_BODY_BYTES = 64 * 2 ** 20;
const NAMED_IN_AN_EVENT = 100;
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
  private ticker: Timer | undefined;

  constructor(private readonly host: WriteHost) {
    host.onStop.add(() => this.ticker?.cancel());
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

  /** The writes that are pending, and the latest that were lost. Oldest first. */
  list(): WriteStatus[] {
    return [...this.ledgers.values()]
      .flatMap(({ pending, lost }) => [...pending.values(), ...lost.values()])
      .map((write) => write.status())
      .sort((a, b) => a.acknowledgedAt - b.acknowledgedAt);
  }

  /**
   * Follows the transactions in the request's trace, which `taker` acknowledged. No block up to
   * `sentAt` needs to be read for them. Gives the height that holds them all, once it is served.
   */
  follow(
    request: Request,
    taker: Replica,
    sentAt: number,
    resend: Service,
  ): Promise<number | 'lost'> | undefined {
    const ids = request.trace.transactions ?? [];
    if (!this.canFollow || ids.length === 0) return undefined;
    const followed = this.followed(request.ledger, resend);
    const writes = ids.map((id) => {
      const write = followed.add(new TrackedWrite(id, request, taker, ids.length), sentAt);
      if (write.resendable && !this.bodies.has(write)) this.keepBody(write);
      return write;
    });
    if (!request.awaitsConfirmation) return undefined;
    return Promise.all(writes.map((write) => write.outcome())).then((outcomes) => {
      const heights = outcomes.filter((outcome) => outcome !== 'lost');
      return heights.length < outcomes.length ? 'lost' : Math.max(...heights);
    });
  }

  /** Names every pending write, which nobody will follow once the balancer has stopped. */
  reportPending(): void {
    for (const [ledger, { pending }] of this.ledgers) {
      const ids = [...new Set([...pending.values()].map(({ requestId }) => requestId))];
      for (let first = 0; first < ids.length; first += NAMED_IN_AN_EVENT) {
        const named = ids.slice(first, first + NAMED_IN_AN_EVENT).join(', ');
        const message = `These acknowledged writes are in no served block yet, and are no longer followed: requests ${named}`;
        ledger.record({ kind: 'writes-unfollowed', message });
      }
    }
  }

  private followed(ledger: Ledger, resend: Service): FollowedLedger {
    const { host, counts } = this;
    let followed = this.ledgers.get(ledger);
    if (!followed) {
      followed = new FollowedLedger(ledger, {
        host,
        counts,
        resend,
        lookup: (): WriteLookup | undefined => host.adapter.writes,
        forget: (write) => this.dropBody(write),
      });
      this.ledgers.set(ledger, followed);
    }
    this.ticker ??= repeat(host.clock, TICK_MS, () => {
      this.pendingByClient = undefined;
      for (const each of this.ledgers.values()) each.review();
    });
    return followed;
  }

  private keepBody(write: TrackedWrite): void {
    this.bodies.add(write);
    this.bodyBytes += write.bytes;
    if (this.bodyBytes <= MAX_BODY_BYTES) return;
    // The client that holds most gives way, so that it cannot cost another client its resends.
    const held = new Map<string, number>();
    for (const { owner, bytes } of this.bodies) held.set(owner, (held.get(owner) ?? 0) + bytes);
    const most = Math.max(...held.values());
    for (const old of this.bodies) {
      if (this.bodyBytes <= 0.9 * MAX_BODY_BYTES) break;
      if (old.state === 'confirmed' || held.get(old.owner) === most) this.dropBody(old);
    }
  }

  private dropBody(write: TrackedWrite): void {
    if (this.bodies.delete(write)) this.bodyBytes -= write.bytes;
    write.resendable = undefined;
  }
}
