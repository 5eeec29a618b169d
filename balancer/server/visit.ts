import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Writable } from 'node:stream';
import { jsonAnswer, type Answer } from '../../src/chains/answer.js';
import type { Batch, Call } from '../../src/chains/call.js';
import type { Refusal } from '../../src/chains/refusal.js';
import { askBatch, describeCall, describeReply } from '../proxy/ask.js';
import type { AnswerHead, Basis, Cancellable, Job } from '../proxy/job.js';
import type { Pool } from '../proxy/pool.js';
import type { Trace } from '../proxy/trace.js';
import type { Visitor } from './clients.js';
import type { Gateway } from './gateway.js';
import { Overseer } from './overseer.js';
import { grantPreflight, replyHeaders, withRefusalHeaders } from './reply-headers.js';

/** One HTTP request, from its arrival to the end of its reply. */
export class Visit implements Job {
  // Set as each phase learns them, and before the visit is routed as a job.
  call!: Call;
  caller!: Visitor;
  pool: Pool | undefined;
  private underWay: Cancellable | undefined;
  private isOpen = true;

  constructor(
    private readonly gateway: Gateway,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
    readonly trace: Trace,
  ) {
    gateway.visits++;
    response.on('close', () => this.closed());
  }

  route(pool: Pool, call: Call): void {
    this.call = call;
    describeCall(this.trace, pool, call);
    if (call.longPoll) this.gateway.longPolls++;
    const barred = this.caller.client?.admit(pool.name, call);
    if (barred instanceof Promise) void barred.then((refusal) => this.proceed(pool, refusal));
    else this.proceed(pool, barred);
  }

  routeBatch(pool: Pool, batch: Batch): void {
    const overseer = (this.underWay = new Overseer(this.gateway, pool, () => this.caller));
    void askBatch(pool, batch, this.caller, this.trace, overseer).then((joined) =>
      this.send(joined),
    );
  }

  reply(answer: Answer, basis: Basis): void {
    describeReply(this.trace, answer.status, basis);
    this.send(answer);
  }

  stream(head: AnswerHead, basis: Basis): Writable | undefined {
    describeReply(this.trace, head.status, basis);
    if (!this.isOpen) return undefined;
    return this.response.writeHead(head.status, replyHeaders(head, this.trace, this.request));
  }

  refuse(refusal: Refusal): void {
    const { trace, pool } = this;
    const preflight = grantPreflight(this.request);
    const answer =
      preflight ??
      withRefusalHeaders(
        pool?.adapter.refuse(refusal, this.call) ??
          jsonAnswer(refusal.status, { error: refusal.message }),
        refusal,
      );
    trace.outcome = preflight ? 'preflight' : refusal.code;
    trace.status = answer.status;
    this.send(answer);
  }

  private proceed(pool: Pool, refusal: Refusal | undefined): void {
    if (refusal) this.refuse(refusal);
    else if (this.isOpen) this.underWay = pool.route(this);
  }

  private send(answer: Answer): void {
    if (!this.isOpen) return;
    const { request, response } = this;
    const { status, body } = answer;
    const headers = replyHeaders(answer, this.trace, request);
    if (status !== 204 && status !== 304 && request.method !== 'HEAD') {
      headers.push('content-length', String(body.length));
    }
    if (this.gateway.isClosing) headers.push('connection', 'close');
    this.underWay = undefined;
    response.writeHead(status, headers).end(body);
  }

  private closed(): void {
    const { gateway, trace, response } = this;
    const call = this.call as Call | undefined;
    this.isOpen = false;
    this.underWay?.cancel();
    gateway.visits--;
    if (call?.longPoll) gateway.longPolls--;
    if (!response.writableEnded) trace.outcome = response.headersSent ? 'cut-off' : 'cancelled';
    gateway.finished(
      trace,
      call,
      (this.caller as Visitor | undefined)?.address ?? this.request.socket.remoteAddress,
    );
  }
}
