import { LRUCache } from 'lru-cache';
import type { Clock } from '../clock.js';
import type { ChainFeed } from './adapter.js';

/** Claimed by the node that last took a transaction. */
export const MEMPOOL = 'mempool';

/** By now a transaction has reached the other nodes. */
const SPREAD_MS = 30_000;
const REMEMBERED_SENDS = 10_000;

const keyOf = (node: string): string => `${MEMPOOL} ${node}`;

/**
 * Remembers which node took each transaction, so that calls which depend on one can go there before
 * it has spread. A node is given as a key, for `Verdict.claims` and `Call.about`.
 */
export class Mempool {
  private readonly takers = new LRUCache<string, string>({ max: REMEMBERED_SENDS });
  private last: { readonly node: string; readonly at: number } | undefined;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
  ) {}

  /** Gives the keys that the node is to claim. */
  accepted(ids: readonly string[], node: string): string[] {
    for (const id of ids) this.takers.set(id.toLowerCase(), keyOf(node));
    this.last = { node, at: this.clock.now() };
    return [MEMPOOL, keyOf(node)];
  }

  /** Undefined unless the transaction was sent through this balancer. */
  takerOf(id: string | undefined): string | undefined {
    return id === undefined ? undefined : this.takers.get(id.toLowerCase());
  }

  /** Whether the other nodes may not have heard of the last send yet. */
  get isSpreading(): boolean {
    return this.last !== undefined && this.clock.now() - this.last.at < SPREAD_MS;
  }

  /** Whether pending reads should go to the node that took the last send, which may have lagged. */
  get isWorthFollowing(): boolean {
    const { last } = this;
    return !last || this.isSpreading || this.feed.holders().some(({ name }) => name === last.node);
  }
}
