// One budget for all that clients make the balancer hold.
//
// Shares follow the dynamic thresholds of switch buffers (Choudhury and Hahne, 1998): a client may
// hold as much as is still free. One greedy client thus gets half, two get a third each, and some
// room is always left for a newcomer. An eighth of the budget is kept for small requests, so they
// pass even when their own client, or another behind the same address, has used up its share.
import type { Reservation } from '../proxy/incoming.js';

/** What a request costs before its body and answer: headers, sockets and bookkeeping. */
export const REQUEST_BYTES = 16 * 2 ** 10;
const SMALL_BYTES = 128 * 2 ** 10;
const SMALL_PART = 1 / 8;

interface Part {
  limit: number;
  used: number;
}

/** What one client holds of one part. */
class Share {
  held = 0;

  constructor(private readonly part: Part) {}

  /** Large requests stop short of the threshold, which leaves room for smaller ones. */
  fits(added: number, requestSize: number): boolean {
    const free = this.part.limit - this.part.used - added;
    return this.held + added + requestSize / 2 <= free;
  }

  add(bytes: number): void {
    this.held += bytes;
    this.part.used += bytes;
  }
}

interface Account {
  readonly small: Share;
  readonly bulk: Share;
}

export class MemoryReservation implements Reservation {
  size = 0;
  private isReleased = false;

  constructor(
    private readonly account: Account,
    private share: Share,
  ) {}

  grow(bytes: number): boolean {
    if (this.isReleased) return true;
    const { share } = this;
    const { bulk } = this.account;
    const size = this.size + bytes;
    if ((share === bulk || size <= SMALL_BYTES) && share.fits(bytes, size)) {
      share.add(bytes);
      this.size = size;
      return true;
    }
    if (share === bulk || !bulk.fits(size, size)) return false;
    this.set(size, bulk);
    return true;
  }

  shrink(bytes: number): void {
    this.set(Math.max(0, this.size - bytes), this.share);
  }

  /** Like `grow` or `shrink`, to a total. */
  resize(size: number): boolean {
    if (size > this.size) return this.grow(size - this.size);
    this.set(size, this.share);
    return true;
  }

  /** For bytes that are already held and cannot be refused. */
  force(size: number): void {
    if (!this.resize(size)) this.set(size, this.account.bulk);
  }

  release(): void {
    this.set(0, this.share);
    this.isReleased = true;
  }

  private set(size: number, share: Share): void {
    if (this.isReleased) return;
    this.share.add(-this.size);
    share.add(size);
    this.share = share;
    this.size = size;
  }
}

export class MemoryBudget {
  private readonly small: Part = { limit: 0, used: 0 };
  private readonly bulk: Part = { limit: 0, used: 0 };
  private readonly accounts = new Map<string, Account>();

  constructor(limit: number) {
    this.limit = limit;
  }

  get limit(): number {
    return this.small.limit + this.bulk.limit;
  }

  set limit(bytes: number) {
    this.small.limit = Math.floor(bytes * SMALL_PART);
    this.bulk.limit = bytes - this.small.limit;
  }

  get used(): number {
    return this.small.used + this.bulk.used;
  }

  /** An empty reservation. A `bulk` one never draws on the room that is kept for small requests. */
  reserve(client: string, kind: keyof Account = 'small'): MemoryReservation {
    let account = this.accounts.get(client);
    if (!account) {
      account = { small: new Share(this.small), bulk: new Share(this.bulk) };
      this.accounts.set(client, account);
    }
    return new MemoryReservation(account, kind === 'small' ? account.small : account.bulk);
  }

  /** The bytes of each client that holds any. */
  byClient(): Map<string, number> {
    this.forgetIdle();
    return new Map(
      [...this.accounts].map(([key, { small, bulk }]) => [key, small.held + bulk.held]),
    );
  }

  forgetIdle(): void {
    for (const [key, { small, bulk }] of this.accounts) {
      if (small.held + bulk.held === 0) this.accounts.delete(key);
    }
  }
}
