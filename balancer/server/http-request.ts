import type { IncomingMessage, ServerResponse } from 'node:http';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Timer } from '../../src/clock.js';
import type { Abort, Reply } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';
import type { Admission, Admitted, Rejected } from './admission.js';
import { BodyReader, discardBody, hasBody } from './body-reader.js';
import { reportEarlyEnd, wordRefusal, type ServerContext, type Work } from './context.js';
import { answerPreflight } from './cors.js';
import { REQUEST_BYTES, type MemoryReservation } from './memory-budget.js';
import { Pipeline } from './pipeline.js';
import { serverRefusals } from './refusals.js';
import { replyHeaders, writeReply } from './reply-writer.js';

/** What the buffers between a node's socket and a client's can hold. */
const STREAM_BYTES = 256 * 2 ** 10;
/** What Linux lets a socket's send buffer grow to. It is full once a reply is held up. */
const SEND_BUFFER_BYTES = 4 * 2 ** 20;
const CHECK_READER_MS = 500;
/** What Node.js buffers of a pipelined request's body before it stops reading. */
const BUFFERED_BODY_BYTES = 128 * 2 ** 10;

type Phase = 'queued' | 'reading' | 'in-pool' | 'writing' | 'done';

/** One HTTP request, from its first byte until its reply has left. */
export class HttpRequest implements Work {
  private phase: Phase = 'reading';
  private hasClientLeft = false;
  private readonly trace: Trace;
  private readonly memory: MemoryReservation;
  private readonly admittedBy: Admission;
  private head: Admitted | Rejected;
  private reader: BodyReader | undefined;
  private abort: Abort | undefined;
  private readerCheck: Timer | undefined;

  constructor(
    private readonly context: ServerContext,
    private readonly request: IncomingMessage,
    private readonly response: ServerResponse,
  ) {
    this.trace = context.traces.start(context.clock.now());
    this.admittedBy = context.admission;
    this.head = context.admission.admit(request);
    context.pacer.noteRequest(this.head.client.key, this.trace.startedAt);
    this.memory = context.memory.reserve(this.head.client.key, response.socket ? 'small' : 'bulk');
  }

  get isOpenEnded(): boolean {
    return this.phase === 'in-pool' && this.trace.kind === 'timeless';
  }

  start(): void {
    if (this.response.socket) this.read();
    else this.awaitTurn();
    // A cached read is over by now, and has cost no listener and no entry.
    if (this.phase === 'done') return;
    this.context.requests.add(this);
    this.response.on('close', () => this.closed());
  }

  abandon(): void {
    this.abort?.(serverRefusals.stopping);
    if (this.phase !== 'done') this.request.socket.destroy();
  }

  /** The reply has left, or the client has. */
  closed(): void {
    if (this.phase === 'done' || this.hasClientLeft) return;
    this.hasClientLeft = true;
    if (this.phase === 'in-pool') return this.abort?.(refusals.cancelled);
    if (this.phase !== 'writing') {
      this.reader?.stop();
      reportEarlyEnd(this.context, this.trace, this.head, refusals.cancelled);
    }
    this.end();
  }

  private awaitTurn(): void {
    const { request } = this;
    const { socket } = request;
    this.phase = 'queued';
    const length = hasBody(request) ? Number(request.headers['content-length'] ?? Infinity) : 0;
    if (!this.memory.grow(REQUEST_BYTES + Math.min(length, BUFFERED_BODY_BYTES))) {
      // A refusal would have to wait for its turn too, so only closing frees anything.
      if (!socket.destroyed)
        reportEarlyEnd(this.context, this.trace, this.head, refusals.overBudget);
      socket.destroy();
      return this.end();
    }
    const pipeline = Pipeline.of(socket);
    pipeline.add(this);
    this.response.once('socket', () => {
      socket.setTimeout(0);
      // Other connections get a turn in between.
      setImmediate(() => {
        if (socket.destroyed) return this.closed();
        pipeline.remove(this);
        this.phase = 'reading';
        this.read();
      });
    });
  }

  private read(): void {
    const { context, request, head } = this;
    const preflight = head.corsHeaders && answerPreflight(request);
    if (preflight) {
      reportEarlyEnd(context, this.trace, head, { code: 'preflight', status: preflight.status });
      return this.write({ answer: preflight }, preflight.headers);
    }
    if (head.refusal) return this.refuse(head.refusal);
    if (!this.memory.resize(REQUEST_BYTES)) return this.refuse(refusals.overBudget);
    if (!hasBody(request)) return this.dispatch(undefined);

    let isWatched = false;
    this.reader = new BodyReader(context, request, head.client.key, this.memory, (body) => {
      this.reader = undefined;
      if (isWatched) request.socket.setTimeout(0);
      if (Buffer.isBuffer(body)) this.dispatch(body);
      else this.refuse(body);
    });
    const { reader } = this;
    reader.start();
    isWatched = reader.canStall;
    if (isWatched) request.socket.setTimeout(context.admission.limits.stallTime);
  }

  private dispatch(body: Buffer | undefined): void {
    const { context, request, trace, memory } = this;
    if (this.admittedBy !== context.admission) this.head = context.admission.admit(request);
    const { head } = this;
    if (head.refusal) return this.refuse(head.refusal);
    const { client, url, headers, minHeight, awaitsConfirmation } = head;
    const message = { method: request.method ?? 'GET', url, headers, body };
    this.phase = 'in-pool';
    this.abort = head.pool.handle(
      { message, client, trace, memory, accepts: 'stream', minHeight, awaitsConfirmation },
      (reply) => this.answered(reply),
    );
  }

  private answered(reply: Reply): void {
    const { stream, answer } = reply;
    if (this.hasClientLeft) {
      stream?.destroy();
      return this.end();
    }
    const size = REQUEST_BYTES + answer.body.length + (stream ? STREAM_BYTES : 0);
    if (this.memory.resize(size)) return this.write(reply);
    // Only a read can be asked for again, so any other reply is sent whatever it costs.
    if (this.trace.kind === 'read') {
      stream?.destroy();
      this.trace.outcome = refusals.overBudget.code;
      return this.write(wordRefusal(this.head, refusals.overBudget));
    }
    this.memory.force(size);
    this.write(reply);
  }

  private refuse(refusal: Refusal): void {
    if (hasBody(this.request)) discardBody(this.context, this.request, this.head.client.key);
    const reply = wordRefusal(this.head, refusal);
    reportEarlyEnd(this.context, this.trace, this.head, {
      ...refusal,
      status: reply.answer.status,
    });
    this.write(reply, refusal === serverRefusals.stalled ? ['connection', 'close'] : undefined);
  }

  private write(reply: Reply, ownHeaders?: readonly string[]): void {
    const { context, response } = this;
    this.phase = 'writing';
    reply.stream?.once('error', () => this.streamFailed());
    const headers = replyHeaders(reply, this.trace, this.head.corsHeaders);
    if (ownHeaders) headers.push(...ownHeaders);
    if (context.isClosing) headers.push('connection', 'close');
    try {
      writeReply(response, reply, headers, this.memory);
    } catch {
      // Node.js throws at a header that it will not send, which must cost only this request.
      reply.stream?.destroy();
      response.destroy();
    }
    if (response.writableFinished) return this.end();
    this.watchReader();
    response.setTimeout(context.admission.limits.stallTime, () => {
      // With nothing unsent, it is the node that is slow, and the pool has a deadline for that.
      if (response.writableLength > 0) response.destroy();
    });
  }

  /** The pool reported the reply as good when it began, so its failure is reported apart. */
  private streamFailed(): void {
    const { context, trace, head } = this;
    if (!this.hasClientLeft)
      reportEarlyEnd(context, trace, head, { code: 'cut-off', status: trace.status });
  }

  /** Unread replies could use up the kernel's memory for TCP, which would stall every connection. */
  private watchReader(): void {
    const { context, request, response, memory } = this;
    this.readerCheck = context.clock.after(CHECK_READER_MS, () => {
      if (response.writableLength === 0) return this.watchReader();
      memory.force(memory.size + Math.min(request.socket.bytesWritten, SEND_BUFFER_BYTES));
    });
  }

  private end(): void {
    this.readerCheck?.cancel();
    this.phase = 'done';
    this.memory.release();
    this.context.requests.delete(this);
  }
}
