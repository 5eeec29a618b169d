import type { Writable } from 'node:stream';
import { LRUCache } from 'lru-cache';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { Ledger } from '../consensus/ledger.js';
import type { AnswerHead, Basis, Caller, Cancellable, Job } from './job.js';
import type { Pool } from './pool.js';
import type { Trace } from './trace.js';

interface Entry {
  readonly answer: Answer;
  readonly basis: Basis;
  readonly epoch: number;
}

const IN_KEY_OR_FOR_PREFLIGHTS = /accept-encoding|origin|access-control-request-\w+|[, ]/gi;
/** What an entry's headers and objects add to the process's memory. */
const ENTRY_OVERHEAD_BYTES = 3072;

/** The key under which callers may share an answer, or undefined when this one may not. */
function keyOf({ call, caller }: Job): string | undefined {
  if (call.cacheKey === undefined || call.kind !== 'read' || caller.hasCredentials)
    return undefined;
  const { headers } = call.request;
  if (headers['if-none-match'] ?? headers['if-modified-since'] ?? headers.range) return undefined;
  const variant = `${headers['accept-encoding'] ?? ''}\n${headers.origin ?? ''}`;
  return `${call.ledger}\n${variant}\n${call.cacheKey}`;
}

/** Whether the node meant the answer for anyone who asks. */
function isPublic(answer: Answer): boolean {
  const vary = headerOf(answer, 'vary')?.replace(IN_KEY_OR_FOR_PREFLIGHTS, '');
  return (
    !vary &&
    headerOf(answer, 'set-cookie') === undefined &&
    !/private|no-store|no-cache/i.test(headerOf(answer, 'cache-control') ?? '')
  );
}

/** Answers reads from the cache, or from an identical read that is already under way. */
export class Recall {
  private readonly cache: LRUCache<string, Entry>;
  /**
   * Each slot is emptied when its read ends. A busy map's outgrown tables linger, and would
   * otherwise carry every finished request into the old generation of the heap.
   */
  private readonly underWay = new Map<string, { read?: SharedRead }>();

  constructor(
    private readonly pool: Pool,
    maxBytes: number,
  ) {
    this.cache = new LRUCache({
      maxSize: maxBytes,
      sizeCalculation: ({ answer }, key) => answer.body.length + key.length + ENTRY_OVERHEAD_BYTES,
    });
  }

  route(ledger: Ledger, job: Job): Cancellable | undefined {
    const { pool, cache, underWay } = this;
    const key = keyOf(job);
    if (key === undefined) return pool.exchange(ledger, job);
    const named = Math.min(job.call.height ?? -1, ledger.best);
    const floor = Math.max(ledger.floor, job.caller.minHeight, named);
    const { epoch, height: servedHeight } = ledger.served;

    const entry = cache.get(key);
    if (entry?.epoch === epoch && floor <= servedHeight) {
      const { answer, basis } = entry;
      // With no node at the served height, the chain may have moved on unseen.
      if (basis.isSettled || (basis.height >= floor && ledger.best >= floor)) {
        job.trace.source = 'cache';
        const height = Math.max(basis.height, floor);
        job.reply(job.call.adopt?.(answer) ?? answer, { ...basis, height });
        return undefined;
      }
    }

    // A read that noted a lower height may be given an answer too old for this one.
    const running = underWay.get(key)?.read;
    if (running?.epoch === epoch && running.floor === floor) return running.join(job);

    const slot: { read?: SharedRead } = {};
    slot.read = new SharedRead(pool, ledger, job, floor, epoch, (answer, basis) => {
      slot.read = undefined;
      if (underWay.get(key) === slot) underWay.delete(key);
      if (!answer || basis?.outcome !== 'good' || answer.status !== 200) return;
      if (basis.height < 0 || !isPublic(answer)) return;
      // A copy of its own, or a small body would keep a whole socket buffer alive.
      const body = Buffer.from(new Uint8Array(answer.body).buffer);
      cache.set(key, { answer: { ...answer, body }, basis, epoch });
    });
    underWay.set(key, slot);
    return slot.read.start(job);
  }
}

/** One exchange on behalf of several callers. It goes on while any of them is still there. */
class SharedRead implements Job {
  readonly call: Call;
  readonly caller: Caller;
  readonly trace: Trace;
  readonly stream: Job['stream'];
  /** Each member, with its own exchange if it had to be given one after all. */
  private readonly members = new Map<Job, Cancellable | undefined>();
  private exchange: Cancellable | undefined;
  private isOver = false;

  constructor(
    private readonly pool: Pool,
    private readonly ledger: Ledger,
    private readonly leader: Job,
    readonly floor: number,
    readonly epoch: number,
    private readonly onEnd: (answer?: Answer, basis?: Basis) => void,
  ) {
    ({ call: this.call, caller: this.caller, trace: this.trace } = leader);
    this.stream = leader.stream && ((head, basis) => this.streamToLeader(head, basis));
  }

  start(leader: Job): Cancellable {
    const membership = this.join(leader);
    this.exchange = this.pool.exchange(this.ledger, this);
    return membership;
  }

  join(job: Job): Cancellable {
    this.members.set(job, undefined);
    return {
      cancel: () => {
        this.members.get(job)?.cancel();
        this.members.delete(job);
        if (this.members.size > 0 || this.isOver) return;
        this.end();
        this.exchange?.cancel();
      },
    };
  }

  reply(answer: Answer, basis: Basis): void {
    this.end(answer, basis);
    for (const member of [...this.members.keys()]) {
      if (member === this.leader) member.reply(answer, basis);
      else if (!isPublic(answer)) this.sendAlone(member);
      else {
        member.trace.source = 'merged';
        member.reply(member.call.adopt?.(answer) ?? answer, basis);
      }
    }
  }

  refuse(refusal: Refusal): void {
    this.end();
    for (const member of [...this.members.keys()]) member.refuse(refusal);
  }

  /** A stream cannot be shared, since the slowest reader would set the pace for all. */
  private streamToLeader(head: AnswerHead, basis: Basis): Writable | undefined {
    const { leader, members } = this;
    this.end();
    for (const member of [...members.keys()]) if (member !== leader) this.sendAlone(member);
    return members.has(leader) ? leader.stream?.(head, basis) : undefined;
  }

  private sendAlone(member: Job): void {
    this.members.set(member, this.pool.exchange(this.ledger, member));
  }

  private end(answer?: Answer, basis?: Basis): void {
    this.isOver = true;
    this.onEnd(answer, basis);
  }
}
