import { WebSocket, WebSocketServer } from 'ws';
import type { ChainAdapter } from '../../src/chains/adapter.js';
import type { Answer } from '../../src/chains/answer.js';
import type { Call, ChainRequest } from '../../src/chains/call.js';
import { checkJsonLimits, TOO_COMPLEX } from '../../src/chains/json-limits.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import { repeat } from '../../src/clock.js';
import type { Abort, Reply } from '../proxy/incoming.js';
import { classifySafely } from '../proxy/layers/classify.js';
import type { Admitted } from './admission.js';
import { BODY_COPIES, SMALL_BODY_BYTES } from './body-reader.js';
import { reportEarlyEnd, type OpenSocket, type ServerContext } from './context.js';
import { REQUEST_BYTES, type MemoryReservation } from './memory-budget.js';
import { serverRefusals } from './refusals.js';
import type { Upgrade } from './upgrade.js';

/** Relays commonly cut a socket that has been idle for 30 or 60 s. */
const PING_MS = 15_000;
/** With this much unread by the client, its further calls wait. */
const MAX_UNSENT_BYTES = 2 ** 20;
/** A control frame's header and mask. */
const FRAME_BYTES = 6;
const NO_ANSWER: Answer = { status: 200, headers: [], body: Buffer.alloc(0) };

type Farewell = readonly [code: number, reason: string];
const STOPPING: Farewell = [1001, serverRefusals.stopping.message];
const RULES_CHANGED: Farewell = [1008, 'The access rules have changed'];
const POOL_CHANGED: Farewell = [1012, 'The pool has changed: connect again'];

/** Tells of each message sent, so that what the adapter sends by itself is counted too. */
class MeteredSocket extends WebSocket {
  override send(...message: unknown[]): void {
    super.send(...(message as Parameters<WebSocket['send']>));
    this.emit('sent');
  }
}

/** A WebSocket client that the adapter speaks to. Its calls enter the pool as HTTP's do. */
export class WebSocketSession implements OpenSocket {
  readonly isOpenEnded = false;
  private readonly adapter: ChainAdapter;
  private client: WebSocket | undefined;
  /** Calls whose replies the adapter has not yet been given, with a way to abort each. */
  private readonly calls = new Map<MemoryReservation, Abort | undefined>();
  /** The adapter's own kinds of call, such as a subscription, whose effect outlasts them. */
  private readonly lastingCalls = new Map<string, Call>();
  private readonly waiting: (() => void)[] = [];
  /** The bytes of a message that is still arriving. */
  private arriving = 0;
  /** The bytes of messages that the adapter holds back, having paused the socket. */
  private heldBack = 0;
  private farewell: Farewell | undefined;

  constructor(
    private readonly context: ServerContext,
    private readonly upgrade: Upgrade,
    private admitted: Admitted,
  ) {
    this.adapter = admitted.pool.adapter;
  }

  start(): void {
    const { request, socket, firstBytes } = this.upgrade;
    socket.once('close', () => {
      this.wake();
      for (const abort of this.calls.values()) abort?.(refusals.cancelled);
      this.settle();
    });
    new WebSocketServer({
      noServer: true,
      clientTracking: false,
      autoPong: false,
      maxPayload: this.context.admission.limits.body,
      WebSocket: MeteredSocket,
    }).handleUpgrade(request, socket, firstBytes, (client) => this.converse(client));
  }

  review(): void {
    const now = this.context.admission.admit(this.upgrade.request);
    if (now.refusal) return this.close(RULES_CHANGED);
    const { pool, client } = now;
    if (pool !== this.admitted.pool) return this.close(POOL_CHANGED);
    this.admitted = now;
    const isDenied = [...this.lastingCalls.values()].some(
      (call) => !pool.permits(client.config, call),
    );
    if (isDenied) this.close(RULES_CHANGED);
    else if (pool.adapter !== this.adapter) this.closeWhenAnswered(POOL_CHANGED);
  }

  finish(): void {
    this.closeWhenAnswered(STOPPING);
  }

  abandon(): void {
    this.upgrade.socket.destroy();
  }

  private converse(client: WebSocket): void {
    const { socket } = this.upgrade;
    this.client = client;
    this.upgrade.cutOffWhenStalled();
    const pings = repeat(this.context.clock, PING_MS, () => {
      if (socket.writableLength === 0) client.ping();
    });
    socket.once('close', () => pings.cancel());
    socket.on('drain', () => this.wake());
    socket.prependListener('data', (chunk: Buffer) => {
      this.arriving += chunk.length;
      if (!client.isPaused) this.heldBack = 0;
    });
    socket.on('data', (chunk: Buffer) => {
      this.meter();
      if (this.arriving > SMALL_BODY_BYTES) this.keepPace(chunk);
    });
    client.on('sent', () => this.meter()).on('error', () => client.terminate());
    client.on('pong', (data) => (this.arriving -= data.length + FRAME_BYTES));
    client.on('ping', (data) => {
      this.arriving -= data.length + FRAME_BYTES;
      if (socket.writableLength === 0) client.pong(data);
    });

    this.adapter.converse?.(client, {
      ask: async (request) => (await this.call(request, request.body)).answer,
      admit: async (call) => {
        // With an answer of its own, it passes the access rules and the audit, and no node.
        const { refusal } = await this.call({ ...call, answer: NO_ANSWER }, undefined);
        if (!refusal) this.lastingCalls.set(call.names.join(), call);
        return refusal;
      },
    });
    client.on('message', (message: Buffer) => {
      this.arriving = 0;
      if (client.isPaused) this.heldBack += message.length;
    });
  }

  /** A large message arrives at the pace of any other upload. */
  private keepPace({ length }: Buffer): void {
    const { socket, trace } = this.upgrade;
    const resume = (): unknown => this.client?.isPaused === true || socket.resume();
    const transfer = { client: this.admitted.client.key, startedAt: trace.startedAt, resume };
    if (!this.context.pacer.mayGoOn(transfer, length)) socket.pause();
  }

  /** Counts the socket's buffers. A client that fills them past its share is cut off. */
  private meter(): void {
    const { socket, memory } = this.upgrade;
    const size = REQUEST_BYTES + Math.max(0, this.arriving) + this.heldBack + socket.writableLength;
    if (memory.resize(size)) return;
    if (size > SMALL_BODY_BYTES + REQUEST_BYTES) this.abandon();
    else memory.force(size);
  }

  private async call(message: ChainRequest | Call, body: Buffer | undefined): Promise<Reply> {
    const { context } = this;
    const { socket } = this.upgrade;
    const memory = context.memory.reserve(this.admitted.client.key);
    this.calls.set(memory, undefined);
    let refusal = this.screen(body, memory);
    while (!refusal && socket.writableLength > MAX_UNSENT_BYTES && !socket.destroyed) {
      await new Promise<void>((resolve) => this.waiting.push(resolve));
    }
    if (socket.destroyed || this.client?.readyState !== WebSocket.OPEN)
      refusal = refusals.cancelled;
    const reply = await (refusal ? this.refuse(message, refusal) : this.ask(message, memory));
    // From here on the reply counts as part of the socket's buffer.
    memory.release();
    this.calls.delete(memory);
    if (this.farewell || socket.destroyed) this.settle();
    return reply;
  }

  private screen(body: Buffer | undefined, memory: MemoryReservation): Refusal | undefined {
    if (this.farewell === STOPPING) return serverRefusals.stopping;
    if (this.farewell) return refusals.noNode;
    if (!memory.grow(REQUEST_BYTES + BODY_COPIES * (body?.length ?? 0))) return refusals.overBudget;
    return body && body.length > SMALL_BODY_BYTES ? checkJsonLimits(body) : undefined;
  }

  private ask(message: ChainRequest | Call, memory: MemoryReservation): Promise<Reply> {
    const { pool, client, minHeight, awaitsConfirmation } = this.admitted;
    const trace = this.context.traces.start(this.context.clock.now());
    this.context.pacer.noteRequest(client.key, trace.startedAt);
    return new Promise((resolve) => {
      const abort = pool.handle(
        { message, client, trace, memory, accepts: 'whole', minHeight, awaitsConfirmation },
        resolve,
      );
      this.calls.set(memory, abort);
    });
  }

  /** Replies on a socket are matched by id, so the message is classified to find its ids. */
  private refuse(message: ChainRequest | Call, refusal: Refusal): Reply {
    const { context, adapter } = this;
    reportEarlyEnd(context, context.traces.start(context.clock.now()), this.admitted, refusal);
    const isCheap = refusal !== refusals.cancelled && refusal.code !== TOO_COMPLEX;
    const asked = isCheap ? classifySafely(adapter, message) : refusal;
    if ('code' in asked) return { answer: adapter.refuse(refusal), refusal };
    const answer =
      asked.kind === 'batch'
        ? asked.join(asked.calls.map((call) => adapter.refuse(refusal, call)))
        : adapter.refuse(refusal, asked);
    return { answer, refusal };
  }

  private wake(): void {
    this.meter();
    for (const resume of this.waiting.splice(0)) resume();
  }

  private closeWhenAnswered(farewell: Farewell): void {
    this.farewell ??= farewell;
    this.settle();
  }

  /** Nothing more is sent. What is already on its way still leaves. */
  private close(farewell: Farewell): void {
    this.farewell = farewell;
    this.client?.close(...farewell);
    // A client need not answer the closing handshake.
    this.upgrade.socket.destroySoon();
  }

  private settle(): void {
    if (this.calls.size > 0) return;
    if (this.upgrade.socket.destroyed) this.context.sockets.delete(this);
    // The adapter sends the last reply, and makes the calls that it held back, a moment later.
    else setImmediate(() => this.calls.size === 0 && this.farewell && this.close(this.farewell));
  }
}
