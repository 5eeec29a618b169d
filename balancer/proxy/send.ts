// The innermost service: it sends an attempt to its node, and has the adapter judge the answer.
import type { Readable } from 'node:stream';
import type { ChainAdapter, Outcome, Verdict } from '../../src/chains/adapter.js';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import { isWrite } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { Pacer } from '../pacer.js';
import { describeFailure, TIMED_OUT } from '../upstream/transport-errors.js';
import type { AttemptResult, PlacedAttempt } from './attempt.js';
import { Download, MAX_HELD_BYTES, type DownloadListener } from './download.js';
import { headersToSend } from './headers.js';
import { LONG_POLL_MS } from './layers/deadline.js';
import { Lease, type Lessor } from './balance/lease.js';
import type { Measured } from './policies/policy.js';
import { GOOD, respondNow, type Respond, type Response, type Service } from './service.js';

export interface Sender extends Lessor {
  readonly adapter: ChainAdapter;
  readonly config: PoolConfig;
  readonly pacer: Pacer;
  /** Larger answers are streamed. */
  readonly bufferedAnswer: number;
  /** The prefix at which clients find the pool. */
  readonly mountedAt: string;
}

const NODES_FAULT = new Set<Outcome>(['node-fault', 'node-error', 'refused']);

export function bodyOf({ needs, placement: { pinned } }: PlacedAttempt): Buffer | undefined {
  const { call } = needs.request;
  return pinned ? call.pin?.(pinned.height, pinned.id) : call.request.body;
}

export function timeoutOf({ timeouts }: PoolConfig, { needs }: PlacedAttempt): number {
  const { call, options } = needs.request;
  return options.timeout ?? (call.longPoll ? LONG_POLL_MS : timeouts.attempt);
}

/** What an answer says of its node's speed. A quick error must never make it look cheap. */
export function measured({ outcome }: Verdict): Measured {
  if (outcome === 'good' || outcome === 'not-found') return 'answered';
  return NODES_FAULT.has(outcome) ? 'failed' : 'inconclusive';
}

export function judge(
  pool: Sender,
  attempt: PlacedAttempt,
  given: Answer,
  stream?: Readable,
): Response {
  const { adapter } = pool;
  const { call } = attempt.needs.request;
  const { replica, trace } = attempt.placement;
  let verdict: Verdict;
  try {
    verdict = stream
      ? (adapter.judgeStart?.(call, given) ?? judgeByHead(given, call.kind === 'timeless'))
      : adapter.judge(call, given, replica.node.name);
  } catch {
    // An adapter reads what any node sends, so a fault in it must cost only this attempt.
    verdict = { outcome: 'node-fault' };
  }
  let answer = verdict.answer ?? given;
  trace.result = verdict.outcome;
  if (given.status === 429) {
    replica.node.budget.throttle(given, replica.node.isThirdParty ? 'balancer' : 'client');
    verdict = { outcome: 'refused', error: verdict.error };
    trace.result = 'throttled';
  } else if (given.status > 200 && headerOf(answer, 'location') !== undefined) {
    const headers = answer.headers.map((part, index, all) =>
      index % 2 === 1 && all[index - 1] === 'location'
        ? replica.node.link.relocate(part, pool.mountedAt)
        : part,
    );
    answer = { ...answer, headers };
  }
  return { answer, verdict, replica, height: -1, basis: 'at-least', stream };
}

/** A gateway's error page may come with any status, so HTML is believed only of web content. */
function judgeByHead(start: Answer, isWebContent: boolean): Verdict {
  const isPage = /^\s*<(!doctype|html)/i.test(start.body.toString('latin1', 0, 64));
  if (start.status >= 500 || (isPage && !isWebContent)) return { outcome: 'node-fault' };
  return start.status >= 400 ? { outcome: 'caller-fault' } : GOOD;
}

class Sending implements DownloadListener {
  private readonly lease: Lease;
  private readonly download: Download;
  private isOver = false;

  constructor(
    private readonly pool: Sender,
    private readonly attempt: PlacedAttempt,
    private readonly respond: Respond<AttemptResult>,
  ) {
    const { request, cost } = attempt.needs;
    const { call, memory, accepts } = request;
    const { replica } = attempt.placement;
    // A write's answer names the transactions that must be followed, so it is read whole.
    const mayStream = accepts === 'stream' && !call.whole && !isWrite(call);
    const limits = {
      memory,
      pacer: pool.pacer,
      client: request.client.key,
      mayStream,
      maxHeld: mayStream ? pool.bufferedAnswer : MAX_HELD_BYTES,
      overdueAfter: cost.hedgeAfter,
      timeout: timeoutOf(pool.config, attempt),
    };
    this.lease = new Lease(pool, replica.node, request, cost);
    this.download = new Download(pool.clock, replica, limits, this);
  }

  start(): void {
    const { attempt } = this;
    const { call, client } = attempt.needs.request;
    const { method, url } = call.request;
    const headers = headersToSend(call, client.address, attempt.placement.replica.node);
    this.download.start({ method, url, headers, body: bodyOf(attempt) });
  }

  abort(reason: Refusal): void {
    const { download, attempt } = this;
    if (this.isOver) return;
    // A write is seen through, so that it is audited and followed, until its deadline.
    const isInDoubt = download.wasSent && isWrite(attempt.needs.request.call);
    if (isInDoubt && reason.code === 'cancelled') return;
    download.close();
    if (isInDoubt) this.failed(TIMED_OUT, true);
    else this.finish(reason, 'inconclusive');
  }

  answered(answer: Answer, stream?: Readable): void {
    if (this.isOver) return void stream?.destroy();
    const response = judge(this.pool, this.attempt, answer, stream);
    this.finish(response, measured(response.verdict));
  }

  failed(error: Error, wasSent: boolean): void {
    this.attempt.placement.trace.result = describeFailure(error);
    this.finish({ miss: 'transport', error, wasSent }, 'failed');
  }

  overflowed(refusal: Refusal): void {
    const isInDoubt = isWrite(this.attempt.needs.request.call);
    this.finish(isInDoubt ? refusals.outcomeUnknown : refusal, 'inconclusive');
  }

  overdue(nodeIsLost: boolean): void {
    this.attempt.owner.overdue(this.attempt, nodeIsLost);
  }

  private finish(result: AttemptResult, how: Measured): void {
    const { lease, attempt } = this;
    this.isOver = true;
    lease.release(how);
    attempt.placement.trace.ms = lease.elapsed;
    this.respond(result);
  }
}

export function send(pool: Sender): Service<PlacedAttempt, AttemptResult> {
  return (attempt, respond) => {
    if (attempt.needs.request.accepts === 'tunnel') return respondNow(respond, tunnelTo(attempt));
    const sending = new Sending(pool, attempt, respond);
    sending.start();
    return (reason) => sending.abort(reason);
  };
}

/** The server joins the client to the node, and nothing that they say is read. */
function tunnelTo({ needs, placement: { replica, trace } }: PlacedAttempt): Response {
  const { call, client } = needs.request;
  const { node } = replica;
  const { link, load } = node;
  load.sessions++;
  trace.result = 'good';
  const tunnel = {
    origin: link.origin,
    path: link.locate(call.request.url),
    headers: headersToSend(call, client.address, node),
    tls: link.tls,
    release: () => load.sessions--,
  };
  const answer = { status: 101, headers: [], body: Buffer.alloc(0) };
  return { answer, verdict: GOOD, replica, height: -1, basis: 'at-least', tunnel };
}
