import type { Writable } from 'node:stream';
import type { Answer } from '../../src/chains/answer.js';
import type { Timer } from '../../src/clock.js';
import type { RawHandler } from '../upstream/probe-request.js';
import type { Replica } from '../consensus/replica.js';
import type { Tip } from '../consensus/tip.js';
import { TIMED_OUT } from '../upstream/transport-errors.js';
import { headersToReturn, headersToSend, removeHeader } from './headers.js';
import type { AnswerHead, Job } from './job.js';
import type { RouteCost } from './policies/policy.js';
import type { Pool } from './pool.js';
import type { AttemptTrace } from './trace.js';

export interface AttemptOwner {
  readonly pool: Pool;
  readonly job: Job;
  readonly cost: RouteCost;
  answered(attempt: Attempt, answer: Answer): void;
  /** The answer is too large to hold. It stays paused until it is piped or cancelled. */
  overflowed(attempt: Attempt, head: AnswerHead): void;
  failed(attempt: Attempt, error: Error): void;
  /** Called now and then while it takes longer than it should, and when its node is lost. */
  overdue(attempt: Attempt, nodeIsLost: boolean): void;
}

const NO_BODY = Buffer.alloc(0);
/** An answer that must be whole, such as part of a batch, may be this large. */
const MAX_HELD_BYTES = 64 * 2 ** 20;
/** Longer than socket.io's ping interval and timeout together. */
const LONG_POLL_MS = 90_000;
const CANCELLED = new Error('cancelled');

/** One request to one node. It holds a slot on that node, which it frees exactly once. */
export class Attempt implements RawHandler, AnswerHead {
  /** False as long as no byte can have reached the node. */
  wasSent = false;
  status = 0;
  headers: string[] = [];
  /** The node's head as known before sending. */
  readonly tip: Tip | undefined;
  private chunks: Buffer[] = [];
  private size = 0;
  private state: 'open' | 'paused' | 'piped' | 'closed' = 'open';
  private destination: Writable | undefined;
  private abort: ((error: Error) => void) | undefined;
  private resume: (() => void) | undefined;
  private timer: Timer | undefined;
  private progressAt: number;
  private holdsSlot = true;
  private readonly work: number;
  private readonly crowd: number;

  constructor(
    private readonly owner: AttemptOwner,
    readonly replica: Replica,
    readonly trace: AttemptTrace,
    /** The block that the request is pinned to, or -1. */
    readonly pinned: number,
    private readonly startedAt: number,
  ) {
    const { load } = replica.node;
    this.tip = replica.tip;
    this.progressAt = startedAt;
    this.work = owner.cost.ms;
    if (owner.job.call.longPoll) load.sessions++;
    else load.begin(this.work, startedAt);
    this.crowd = load.inFlight;
  }

  send(): void {
    const { call, caller } = this.owner.job;
    const { link, onLost } = this.replica.node;
    this.watch(this.owner.cost.hedgeAfter, onLost);
    link.dispatch(
      {
        method: call.request.method,
        path: link.locate(call.request.url),
        headers: headersToSend(call, caller, link.headers),
        body:
          this.pinned >= 0
            ? call.pin?.(this.pinned, this.tip?.ids.get(this.pinned) ?? '')
            : call.request.body,
        // Whether to send again is for the exchange alone to decide.
        idempotent: false,
      },
      this,
    );
  }

  /** Ends the attempt, whatever its state, and tells nobody. */
  close(): void {
    this.state = 'closed';
    this.timer?.cancel();
    this.replica.node.onLost.delete(this);
    if (!this.holdsSlot) return;
    this.freeSlot(false);
    this.abort?.(CANCELLED);
  }

  /** Sends the answer on at the pace of `destination`, which is destroyed if it is cut off. */
  pipe(destination: Writable): void {
    this.state = 'piped';
    this.destination = destination;
    destination.on('close', () => this.close()).on('drain', () => this.resume?.());
    const hasRoom = destination.write(Buffer.concat(this.chunks));
    this.chunks = [];
    if (!this.holdsSlot) destination.end();
    else if (hasRoom) this.resume?.();
  }

  nodeLost(): void {
    if (this.state === 'open') this.owner.overdue(this, true);
  }

  onConnect(abort: (error: Error) => void): void {
    this.abort = abort;
    if (this.state === 'closed') abort(CANCELLED);
    else this.wasSent = true;
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean {
    this.status = status;
    this.headers = headersToReturn(raw);
    this.resume = resume;
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.destination) {
      this.progressAt = this.owner.pool.clock.now();
      return this.destination.write(chunk);
    }
    this.chunks.push(chunk);
    this.size += chunk.length;
    const { job, pool } = this.owner;
    if (this.size <= (job.stream && !job.call.whole ? pool.bufferedAnswer : MAX_HELD_BYTES))
      return true;
    if (this.state === 'open') {
      this.state = 'paused';
      // The parser cannot be resumed from inside its own callback.
      queueMicrotask(() => {
        if (this.state === 'paused') this.owner.overflowed(this, this);
      });
    }
    return false;
  }

  onComplete(): void {
    this.freeSlot(true);
    this.destination?.end();
    if (this.state !== 'open') return;
    const { status, headers, chunks } = this;
    if (this.owner.job.call.request.method !== 'HEAD') removeHeader(headers, 'content-length');
    const body = chunks.length > 1 ? Buffer.concat(chunks) : (chunks[0] ?? NO_BODY);
    this.owner.answered(this, { status, headers, body });
  }

  onError(error: Error): void {
    if (this.state === 'closed') return;
    this.close();
    // Ending it cleanly would pass a part off as the whole.
    if (this.destination) this.destination.destroy();
    else this.owner.failed(this, error);
  }

  /** Most attempts end before the first check, and never cost more than this one timer. */
  private watch(delay: number, onLost: Set<{ nodeLost(): void }>): void {
    const { pool, job } = this.owner;
    const limit = job.call.longPoll ? LONG_POLL_MS : pool.config.timeouts.attempt;
    this.timer = pool.clock.after(Math.min(delay, limit), () => {
      const left = this.progressAt + limit - pool.clock.now();
      if (left <= 1) return this.onError(TIMED_OUT);
      onLost.add(this);
      this.watch(Math.ceil(Math.min(2 * delay, left)), onLost);
      if (this.state === 'open') this.owner.overdue(this, this.replica.absence !== undefined);
    });
  }

  private freeSlot(isComplete: boolean): void {
    if (!this.holdsSlot) return;
    this.holdsSlot = false;
    const { pool, cost, job } = this.owner;
    const { node } = this.replica;
    const { load } = node;
    const now = pool.clock.now();
    const elapsed = (this.trace.ms = now - this.startedAt);
    if (job.call.longPoll) {
      load.sessions--;
      return;
    }
    load.end(this.work, this.startedAt, now, isComplete);
    const result = isComplete ? 'answered' : 'inconclusive';
    // A streamed answer takes as long as its reader wants, which says nothing of the node.
    if (!this.destination) pool.learn({ node, cost, elapsed, crowd: this.crowd, result }, now);
    pool.queue.slotFreed(node);
  }
}
