// Tells slow service from heavy queries. A request is late when it takes four times what is usual
// for its route. But a client can make its own requests late, by asking for more. So each client has
// one vote, however much it sends, and a ledger is slow only when most clients are kept waiting on
// most of their routes, and a second witness agrees: another route or client, the balancer's own
// probes, or a query that was quick when it was asked before.
import { crc32 } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { isWrite, type Call } from '../../../src/chains/call.js';
import type { Trace } from '../../proxy/trace.js';
import { ErrorRate } from './error-rate.js';
import { Filled } from './filled.js';

/** Nobody minds a wait shorter than this. */
export const NOTICEABLE_MS = 250;
export const LATE_FACTOR = 4;
/** Fewer late requests than these are bad luck. */
export const FEWEST_LATE = 5;
/** No probe or usual read takes this long on a sound node, however far away it is. */
export const SLOW_ANYWHERE_MS = 1000;

const FIRST_SAMPLES = 5;
/** Each second. A usual time needs about six minutes to double. */
const DRIFT = 1.002;
const MAX_ROUTES = 1000;
/** Further clients and routes go unheard, and those that are heard stand for them. */
const MAX_STREAMS = 500;
const MAX_STREAMS_EACH = 20;
const IDLE_MS = 60_000;
const QUERIES_KEPT = 1024;
const QUERIES_A_SECOND = 20;

/** About the median time of one route. */
class UsualTime {
  ms: number | undefined;
  private readonly first: number[] = [];
  private movedAt = -Infinity;

  learn(ms: number, now: number): void {
    if (this.ms === undefined) {
      if (this.first.push(ms) < FIRST_SAMPLES) return;
      this.ms = this.first.sort((a, b) => a - b)[FIRST_SAMPLES >> 1];
    } else if (now - this.movedAt >= 1000) {
      this.movedAt = now;
      this.ms *= ms > this.ms ? DRIFT : 1 / DRIFT;
    }
  }
}

/** One client's requests on one route. Its failures are the late ones. */
class Stream extends ErrorRate {
  seenAt = 0;
  /** When a query was last late that had been quick before. */
  provenAt = -Infinity;
  /** The node that gave its last late answer, and whether another has been quick since. */
  suspect: string | undefined;
  isQuickElsewhere = false;
}

/** What one request says of the node that answered it. Undefined when it says nothing. */
export type Pace = 'quick' | 'late' | undefined;

/** Whether one ledger's clients wait much longer than they usually do. */
export class Latency {
  isSlow = false;
  /** Moving averages over the late requests: what they took, and what is usual for them. */
  lateMs = 0;
  usualMs: number | undefined;
  private areProbesSlow = false;
  private streamCount = 0;
  private queriesToNote = QUERIES_A_SECOND;
  private readonly clients = new Filled(() => new Filled(() => new Stream()));
  private readonly routes = new LRUCache<string, UsualTime>({ max: MAX_ROUTES });
  /** Checksums of queries that were answered quickly. */
  private readonly quickQueries = new LRUCache<number, true>({ max: QUERIES_KEPT });

  /** Takes a request that a node answered, or that its client gave up on. */
  add(trace: Trace, call: Call, client: string): Pace {
    const { batchSize, node } = trace;
    const route = call.costKey ?? call.route;
    const now = trace.startedAt + trace.ms;
    // A write's reply may also have waited for a block, or for the writes before it in a batch.
    const ms = isWrite(call) ? (trace.attempts[0]?.ms ?? 0) : trace.ms;
    const usual = this.usualFor(batchSize > 0 ? `${Math.clz32(batchSize)} ${route}` : route);
    const limit = Math.max(NOTICEABLE_MS, LATE_FACTOR * (usual.ms ?? Infinity));
    const isLate = ms >= (this.areProbesSlow ? Math.min(limit, SLOW_ANYWHERE_MS) : limit);
    if (!isLate && node === undefined) return undefined;
    // What is learnt during a slowdown would make it look usual.
    if (!this.isSlow && !this.areProbesSlow) usual.learn(ms, now);

    // One heavy call holds up all that is packed with it, so batches are one witness.
    const stream = this.streamOf(client, batchSize > 0 ? 'batch' : route);
    if (!stream) return undefined;
    stream.seenAt = now;
    stream.add(isLate);
    if (!isLate) {
      if (node !== stream.suspect) stream.isQuickElsewhere = true;
      if (this.queriesToNote > 0 && batchSize === 0 && ms < NOTICEABLE_MS) this.noteQuick(call);
      return 'quick';
    }

    this.lateMs += (ms - this.lateMs) / (this.lateMs === 0 ? 1 : 4);
    this.usualMs = usual.ms !== undefined && ms >= limit ? usual.ms : undefined;
    if (batchSize === 0 && this.quickQueries.has(checksumOf(call) ?? -1)) stream.provenAt = now;
    const isNodesFault = node === stream.suspect && stream.isQuickElsewhere;
    if (node !== stream.suspect) Object.assign(stream, { suspect: node, isQuickElsewhere: false });
    const wasNodeLate = (trace.attempts.at(-1)?.ms ?? 0) >= ms / 2;
    return wasNodeLate && (isNodesFault || this.isSlow) ? 'late' : undefined;
  }

  /** Call about once a second. */
  roll(now: number, areProbesSlow: boolean): void {
    this.areProbesSlow = areProbesSlow;
    this.queriesToNote = QUERIES_A_SECOND;
    // It takes less to go on than to begin, so that a borderline slowdown does not flap.
    const share = this.isSlow ? 0.25 : 0.5;
    const late: Stream[] = [];
    let keptWaiting = 0;
    this.streamCount = 0;
    for (const [client, streams] of this.clients) {
      for (const [route, stream] of streams) {
        if (now - stream.seenAt > IDLE_MS) streams.delete(route);
        else stream.roll(now);
      }
      const own = [...streams.values()].filter((one) => one.failures >= share * one.requests);
      if (streams.size === 0) this.clients.delete(client);
      else if (own.length >= streams.size / 2) keptWaiting++;
      this.streamCount += streams.size;
      late.push(...own);
    }
    const isWitnessed =
      late.length > 1 || areProbesSlow || late.some(({ provenAt }) => now - provenAt < IDLE_MS);
    const count = late.reduce((sum, { failures }) => sum + failures, 0);
    this.isSlow = keptWaiting > this.clients.size / 2 && isWitnessed && count >= FEWEST_LATE;
  }

  /** Forgets who was kept waiting, and keeps what is usual. */
  clear(): void {
    this.clients.clear();
    this.isSlow = false;
  }

  private usualFor(route: string): UsualTime {
    let usual = this.routes.get(route);
    if (!usual) this.routes.set(route, (usual = new UsualTime()));
    return usual;
  }

  private streamOf(client: string, route: string): Stream | undefined {
    const own = this.clients.get(client);
    const known = own?.get(route);
    if (known || this.streamCount >= MAX_STREAMS || own?.size === MAX_STREAMS_EACH) return known;
    this.streamCount++;
    return this.clients.of(client).of(route);
  }

  private noteQuick(call: Call): void {
    this.queriesToNote--;
    const checksum = checksumOf(call);
    if (checksum !== undefined) this.quickQueries.set(checksum, true);
  }
}

function checksumOf({ cacheKey, request }: Call): number | undefined {
  // The body is left alone, since an adapter may build it only when it is read.
  const query = cacheKey ?? (request.method === 'GET' ? request.url : undefined);
  return query === undefined ? undefined : crc32(query);
}
