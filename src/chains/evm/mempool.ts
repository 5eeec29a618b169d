import { LRUCache } from 'lru-cache';
import type { Clock } from '../../clock.js';
import type { ChainFeed } from '../adapter.js';

/** Claimed by the node that last took a transaction. */
export const MEMPOOL = 'mempool';

/** By now a transaction has reached the other nodes, and one that lags is of no special use. */
const SPREAD_MS = 30_000;
const REMEMBERED_SENDS = 10_000;

/**
 * Sends and pending reads follow the last send to its node, so that a nonce counts transactions
 * that have not yet spread to the others.
 */
export class Mempool {
  private readonly hashes = new LRUCache<string, true>({ max: REMEMBERED_SENDS });
  private last: { readonly node: string; readonly at: number } | undefined;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
  ) {}

  accepted(hash: string, node: string): void {
    this.hashes.set(hash.toLowerCase(), true);
    this.last = { node, at: this.clock.now() };
  }

  has(hash: string): boolean {
    return this.hashes.has(hash.toLowerCase());
  }

  /** Whether pending reads should still go to the node that took the last send. */
  get isWorthFollowing(): boolean {
    const { last } = this;
    if (!last || this.clock.now() - last.at < SPREAD_MS) return true;
    return this.feed.holders().some(({ name }) => name === last.node);
  }
}
