// The seam between the server and a pool: plain requests in, plain replies out.
import type { Readable } from 'node:stream';
import type { Answer } from '../../src/chains/answer.js';
import type { Call, ChainRequest } from '../../src/chains/call.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { ClientConfig } from '../../src/config/schema.js';
import type { Trace } from './trace.js';

/** Who is asking. */
export interface ClientIdentity {
  /** What fair shares are counted by: its name, or else its address. */
  readonly key: string;
  /** Sent to the node in `x-forwarded-for`. */
  readonly address: string;
  /** Its entry under `clients`. */
  readonly config: ClientConfig | undefined;
  /** Counts one call against its rate limit. Undefined when it has none. */
  readonly takeToken: (() => Promise<Refusal | undefined>) | undefined;
}

/** One request's part of the memory budget. The server frees it once the reply has left. */
export interface Reservation {
  /** Counts `bytes` more. Past the client's share it counts nothing, and gives false. */
  grow(bytes: number): boolean;
  shrink(bytes: number): void;
}

export interface Incoming {
  /** A `Call` is one that a WebSocket conversation has classified itself. */
  readonly message: ChainRequest | Call;
  readonly client: ClientIdentity;
  readonly trace: Trace;
  readonly memory: Reservation;
  /** How the server can take the reply: only whole, as a stream too, or by opening a tunnel. */
  readonly accepts: 'whole' | 'stream' | 'tunnel';
  /** From `x-chainvane-min-height`, or -1. */
  readonly minHeight: number;
  /** From `x-chainvane-wait: confirmed`: a write is answered only once it is in a served block. */
  readonly awaitsConfirmation: boolean;
}

/** Where to join a client's upgrade to a node. */
export interface TunnelTarget {
  readonly origin: string;
  readonly path: string;
  /** Flat pairs of name and value. */
  readonly headers: readonly string[];
  readonly tls: { readonly ca?: Buffer; readonly cert?: Buffer; readonly key?: Buffer };
  /** Must be called once, when the tunnel has closed or failed. */
  release(): void;
}

export interface Reply {
  /** Never compressed. A refusal is already worded in the chain's own format. */
  readonly answer: Answer;
  readonly refusal?: Refusal;
  /** The whole body, in place of `answer.body`. The server must read it to its end or destroy it. */
  readonly stream?: Readable;
  readonly tunnel?: TunnelTarget;
}

/** Asks for an early end. The reply still comes, once: a write that was sent is seen through. */
export type Abort = (reason: Refusal) => void;

/** Told of each call as it ends, however its client left, and of each batch as a whole. */
export interface AccessObserver {
  finished(trace: Trace, call: Call | undefined, address: string | undefined): void;
}

/**
 * A pool's front door. `reply` is called exactly once, perhaps before this returns. The pool fills
 * in the trace, and tells the observers.
 */
export type Handle = (incoming: Incoming, reply: (reply: Reply) => void) => Abort | undefined;
