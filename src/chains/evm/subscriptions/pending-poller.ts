import { LRUCache } from 'lru-cache';
import { repeat, type Clock, type Timer } from '../../../clock.js';
import type { ChainFeed, NodeClient } from '../../adapter.js';
import { askNode, callNode } from '../../jsonrpc/ask-node.js';
import { valueOf } from '../../jsonrpc/json-text.js';
import { causeOf } from '../errors.js';

const POLL_MS = 250;
/** Several times what a node's pool holds by default. */
const REMEMBERED_HASHES = 50_000;

/**
 * Announces each pending transaction once. It keeps a filter on every serving node, because each
 * has its own pool, and so that none is missed when one of them dies.
 */
export class PendingPoller {
  /** Resolves once the filters are in place: to false when no node would make one. */
  readonly ready: Promise<boolean>;
  private readonly filters = new Map<string, unknown>();
  private readonly busy = new Set<string>();
  private readonly seen = new LRUCache<string, true>({ max: REMEMBERED_HASHES });
  private readonly timer: Timer;

  constructor(
    feed: ChainFeed,
    clock: Clock,
    /** Whether to announce whole transactions, rather than their hashes. */
    private readonly isFull: boolean,
    private readonly announce: (text: string) => void,
  ) {
    const pollAll = (): Promise<void>[] => feed.holders().map((node) => this.poll(node));
    this.timer = repeat(clock, POLL_MS, () => void pollAll());
    this.ready = Promise.all(pollAll()).then(() => this.filters.size > 0);
  }

  /** Nodes drop a filter that is no longer polled. */
  stop(): void {
    this.timer.cancel();
  }

  private async poll(node: NodeClient): Promise<void> {
    if (this.busy.has(node.name)) return;
    this.busy.add(node.name);
    try {
      const filter = this.filters.get(node.name);
      const reply = filter ? await callNode(node, 'eth_getFilterChanges', filter) : undefined;
      // The filter still holds its changes, which a new one would lack.
      if (reply?.error && causeOf(reply.error) === 'throttled') return;
      const hashes = valueOf(reply?.result);
      if (Array.isArray(hashes)) {
        for (const hash of hashes) await this.note(node, String(hash));
      } else if (hashes !== null) {
        const made = await askNode(node, 'eth_newPendingTransactionFilter');
        if (made) this.filters.set(node.name, made);
      }
    } catch {
      // Probes report a failing node. The others are still polled.
    } finally {
      this.busy.delete(node.name);
    }
  }

  private async note(node: NodeClient, hash: string): Promise<void> {
    if (this.seen.has(hash)) return;
    const text = this.isFull
      ? (await callNode(node, 'eth_getTransactionByHash', hash)).result
      : JSON.stringify(hash);
    if (text === undefined || text === 'null' || this.seen.has(hash)) return;
    this.seen.set(hash, true);
    this.announce(text);
  }
}
