import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Reply } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';
import type { Admitted, Rejected } from './admission.js';
import { reportEarlyEnd, wordRefusal, type ServerContext } from './context.js';
import { REQUEST_BYTES, type MemoryReservation } from './memory-budget.js';
import { serverRefusals } from './refusals.js';
import { refuseUpgrade, replyHeaders } from './reply-writer.js';

/** A client's offer of a WebSocket, and the socket that came with it. */
export class Upgrade {
  readonly socket: Socket;
  readonly trace: Trace;
  /** Held for as long as the socket is open. */
  readonly memory: MemoryReservation;
  private readonly head: Admitted | Rejected;

  constructor(
    private readonly context: ServerContext,
    readonly request: IncomingMessage,
    readonly firstBytes: Buffer,
  ) {
    this.socket = request.socket;
    this.trace = context.traces.start(context.clock.now());
    this.head = context.admission.admit(request);
    this.memory = context.memory.reserve(this.head.client.key, 'bulk');
    this.socket.once('close', () => this.memory.release());
  }

  /** Undefined when it has been turned down. */
  admit(): Admitted | undefined {
    const { context, head } = this;
    if (!head.refusal && !context.isClosing && this.memory.grow(REQUEST_BYTES)) return head;
    const refusal =
      head.refusal ?? (context.isClosing ? serverRefusals.stopping : refusals.overBudget);
    reportEarlyEnd(context, this.trace, head, refusal);
    this.refuseWith(refusal);
    return undefined;
  }

  refuseWith(refusal: Refusal): void {
    this.refuse(wordRefusal(this.head, refusal));
  }

  refuse(reply: Reply): void {
    const { answer, refusal } = reply;
    // Some chains word their errors as a 200, which would leave a WebSocket client guessing.
    const status = answer.status >= 400 ? answer.status : (refusal?.status ?? 400);
    const headers = replyHeaders(reply, this.trace, this.head.corsHeaders);
    refuseUpgrade(this.socket, status, headers, answer.body);
  }

  /** Call after the handshake, which clears the socket's timeout. */
  cutOffWhenStalled(): void {
    const { socket } = this;
    socket.setTimeout(this.context.admission.limits.stallTime).on('timeout', () => {
      if (socket.writableLength > 0) socket.destroy();
    });
  }
}
