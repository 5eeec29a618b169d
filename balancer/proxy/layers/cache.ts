import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { canServe } from '../../consensus/view.js';
import { isShareable, variantOf } from '../headers.js';
import type { Request } from '../request.js';
import { GOOD, isRefusal, respondNow, type Layer, type Response } from '../service.js';

interface Entry {
  readonly response: Response;
  readonly epoch: number;
  /** The node's quarantines when it answered. */
  readonly strikes: number;
}

/** What an entry's headers and objects add to the process's memory. */
const ENTRY_OVERHEAD_BYTES = 3072;
/** A larger answer is kept only in a large cache, or one client could evict everyone's with it. */
const ALWAYS_KEPT_BYTES = 2 ** 20;
const REMEMBERED_MISSES = 2 ** 16;

/** Good answers to public, repeatable reads. It outlives a reload. */
export class ResponseCache {
  private entries: LRUCache<string, Entry> | undefined;
  /** The calls of a batch share their headers, which are then read once. */
  private last: { headers?: object; variant?: string } = {};
  /** The checksums of keys that were turned away, each at the place that it gives. */
  private readonly turnedAway = new Uint32Array(REMEMBERED_MISSES);

  /** Zero turns caching and coalescing off. */
  resize(maxSize: number): void {
    const before = this.entries;
    if (maxSize === before?.maxSize) return;
    this.entries = maxSize > 0 ? new LRUCache({ maxSize, sizeCalculation: sizeOf }) : undefined;
    before?.rforEach((entry, key) => this.entries?.set(key, entry));
  }

  clear(): void {
    this.entries?.clear();
  }

  /** Undefined when the request may not share an answer. */
  keyOf({ call, client }: Request): string | undefined {
    if (call.cacheKey === undefined || call.kind !== 'read' || !this.entries) return undefined;
    if (call.confidential && client.config) return undefined;
    const { headers } = call.request;
    if (headers !== this.last.headers) this.last = { headers, variant: variantOf(headers) };
    const { variant } = this.last;
    return variant === undefined ? undefined : `${call.ledger}\n${variant}\n${call.cacheKey}`;
  }

  /** An answer about a final block lasts until the branch changes, and any other for one block. */
  find(key: string, { call, ledger, block, minHeight }: Request): Response | undefined {
    const entry = this.entries?.get(key);
    const { view } = ledger;
    if (entry?.epoch !== view.epoch) return undefined;
    const { response, strikes } = entry;
    const floor = Math.max(view.floor, minHeight, Math.min(call.height ?? -1, view.best));
    if (floor > view.height || response.replica?.strikes !== strikes) return undefined;
    if (response.basis === 'final')
      return { ...response, height: Math.max(floor, response.height) };
    // With no node at the served height, the chain may have moved on unseen.
    if (!canServe(view)) return undefined;
    const isCurrent =
      block && call.pin ? response.height === block.in(view)?.height : response.height >= floor;
    return isCurrent ? response : undefined;
  }

  /**
   * Most calls of most batches are never asked again, as when an indexer reads a whole chain. So once
   * the cache is full, one is let in only when it comes a second time, and a scan evicts nothing.
   */
  admits(key: string, { batch }: Request): boolean {
    const { entries, turnedAway } = this;
    if (!batch || !entries || entries.calculatedSize < 0.9 * entries.maxSize) return true;
    const checksum = crc32(key);
    const wasSeen = turnedAway[checksum % REMEMBERED_MISSES] === checksum;
    turnedAway[checksum % REMEMBERED_MISSES] = checksum;
    return wasSeen;
  }

  keep(key: string, response: Response, epoch: number): void {
    const { answer, verdict, replica, height, basis, stream } = response;
    if (verdict.outcome !== 'good' || answer.status !== 200 || !replica || stream) return;
    if (height < 0 || replica.quarantine !== undefined || !isShareable(answer)) return;
    if (answer.body.length > Math.max(ALWAYS_KEPT_BYTES, (this.entries?.maxSize ?? 0) / 32)) return;
    // A small body may be a slice of a whole socket buffer, which it would keep alive.
    const body = Buffer.from(answer.body);
    const kept = { answer: { ...answer, body }, verdict: GOOD, replica, height, basis };
    this.entries?.set(key, { response: kept, epoch, strikes: replica.strikes });
  }
}

function sizeOf({ response }: Entry, key: string): number {
  return response.answer.body.length + key.length + ENTRY_OVERHEAD_BYTES;
}

/** Makes an answer that was given to an equal call fit this one. */
export function adopted(response: Response, { call }: Request): Response {
  return call.adopt ? { ...response, answer: call.adopt(response.answer) } : response;
}

/** Answers reads from the cache, and fills it. */
export function cache(responses: ResponseCache): Layer {
  return (next) => (request, respond) => {
    const key = (request.shareKey = responses.keyOf(request));
    if (key === undefined) return next(request, respond);
    const found = responses.find(key, request);
    if (found) {
      request.trace.source = 'cache';
      return respondNow(respond, adopted(found, request));
    }
    if (!responses.admits(key, request)) return next(request, respond);
    const { epoch } = request.ledger.view;
    return next(request, (result) => {
      const isNew = request.trace.source !== 'merged';
      if (isNew && !isRefusal(result)) responses.keep(key, result, epoch);
      respond(result);
    });
  };
}
