import { randomBytes } from 'node:crypto';
import type { WebSocket } from 'ws';
import type { PoolView } from '../../adapter.js';
import type { Answer } from '../../answer.js';
import { refusals } from '../../refusal.js';
import { codes, NO_ENVELOPE, RpcError } from '../../jsonrpc/envelope.js';
import { bytesOf, stringOf } from '../../jsonrpc/json-text.js';
import { addressTo, errorAnswer, resultAnswer } from '../../jsonrpc/reply.js';
import { refuseRpc } from '../../jsonrpc/rpc-call.js';
import type { Classifier } from '../classify.js';
import { RpcPost, type EvmCall } from '../evm-call.js';
import type { Source } from './topic.js';
import type { Topics } from './topics.js';

export interface ConversationLimits {
  readonly maxSubscriptions: number;
  /** Bytes. */
  readonly maxBacklog: number;
}

/** With this many calls unanswered, or their answers unread, the client is not read from. */
const MAX_OPEN_CALLS = 64;
const SERVER_ERROR = 1011;
const AS_TEXT = { binary: false };

/** One WebSocket client: its calls, and its subscriptions. */
export class Conversation {
  private readonly subscriptions = new Map<string, Source>();
  private readonly waiting: Buffer[] = [];
  private openCalls = 0;
  private backlog = 0;

  constructor(
    private readonly client: WebSocket,
    private readonly pool: PoolView,
    private readonly topics: Topics,
    private readonly classifier: Classifier,
    private readonly limits: ConversationLimits,
  ) {
    client.on('message', (message: Buffer) => {
      this.waiting.push(message);
      this.takeCalls();
    });
    client.on('close', () => {
      this.waiting.length = 0;
      for (const subscription of this.subscriptions.values()) subscription.stop();
    });
  }

  private takeCalls(): void {
    for (const message of this.waiting.splice(0, MAX_OPEN_CALLS - this.openCalls)) {
      this.openCalls++;
      void this.handle(message);
    }
    if (this.waiting.length > 0) this.client.pause();
    else if (this.client.isPaused) this.client.resume();
  }

  private async handle(message: Buffer): Promise<void> {
    const request = new RpcPost(message);
    // The test spares ordinary calls from being read twice.
    const call = message.includes('subscribe') ? this.classifier.classify(request) : undefined;
    const { rpc, method } = (call ?? {}) as Partial<EvmCall>;
    if (!rpc || method?.role !== 'subscription') {
      this.reply(await this.pool.ask(request));
      return;
    }
    const respond = (answer: Answer): void => this.reply(addressTo(rpc, answer));
    const refusal = await this.pool.admit(call as EvmCall);
    if (refusal) respond(refuseRpc(refusal, call as EvmCall));
    else if (method.name === 'eth_subscribe') this.subscribe(rpc.params, respond);
    else respond(resultAnswer(NO_ENVELOPE, String(this.end(stringOf(rpc.params[0])))));
  }

  private subscribe(params: readonly string[], respond: (answer: Answer) => void): void {
    const { maxSubscriptions } = this.limits;
    if (this.client.readyState !== this.client.OPEN) return;
    if (this.subscriptions.size >= maxSubscriptions) {
      const message = `One connection may hold at most ${maxSubscriptions} subscriptions`;
      return respond(errorAnswer(NO_ENVELOPE, new RpcError(codes.limitExceeded, message)));
    }
    // The first digit is never zero, so clients that hold ids as numbers give back the same text.
    const key = `0xf${randomBytes(16).toString('hex').slice(1)}`;
    const start = `{"jsonrpc":"2.0","method":"eth_subscription","params":{"subscription":"${key}","result":`;
    let isConfirmed = false;
    const subscription = this.topics.subscribe(params, {
      notify: (result) => {
        if (isConfirmed) this.notify(bytesOf(`${start}${result}}}`));
      },
      // A notification cannot carry an error, but libraries report a close, and reconnect.
      fail: (reason) => {
        this.end(key);
        this.client.close(SERVER_ERROR, reason);
      },
    });
    if (subscription instanceof RpcError) return respond(errorAnswer(NO_ENVELOPE, subscription));
    this.subscriptions.set(key, subscription);
    const confirm = (isReady: boolean): void => {
      isConfirmed = isReady;
      if (!isReady) this.end(key);
      respond(isReady ? resultAnswer(NO_ENVELOPE, `"${key}"`) : refuseRpc(refusals.noNode));
    };
    if (subscription.ready) void subscription.ready.then(confirm);
    else confirm(true);
  }

  private end(key = ''): boolean {
    this.subscriptions.get(key)?.stop();
    return this.subscriptions.delete(key);
  }

  private reply({ body }: Answer): void {
    const done = (): void => {
      this.openCalls--;
      this.takeCalls();
    };
    if (body.length > 0) this.client.send(body, AS_TEXT, done);
    else done();
  }

  /** Dropping notifications would leave a gap that the client could not see, so it is cut off. */
  private notify(frame: Buffer): void {
    const { client } = this;
    if (client.readyState !== client.OPEN) return;
    if (Math.min(this.backlog, client.bufferedAmount) > this.limits.maxBacklog) {
      return client.terminate();
    }
    this.backlog += frame.length;
    client.send(frame, AS_TEXT, () => (this.backlog -= frame.length));
  }
}
