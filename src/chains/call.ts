import type { IncomingHttpHeaders } from 'node:http';
import type { Answer } from './answer.js';

/** A client's request, with its pool's prefix removed. */
export interface ChainRequest {
  readonly method: string;
  /** Path and query, as the client wrote them. */
  readonly url: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer | undefined;
}

export type CallKind =
  /** Depends on the ledger's state, so it must never go back in time. */
  | 'read'
  /** Reads pending transactions, which have no height. Prefers the nodes that take writes. */
  | 'pending'
  /** Has nothing to do with the ledger: a preflight, a socket session, a static file. */
  | 'timeless'
  /** Signed by the client, so the chain applies it at most once. */
  | 'signed-write'
  /** Signed by the node, or of unknown effect. Sending it twice could do it twice. */
  | 'write'
  | 'denied';

/** One unit of routing: what to send, and which nodes may answer it. */
export interface Call {
  kind: CallKind;
  ledger: string;
  /** One of a bounded set of names, free of identifiers. It goes into metrics and the audit log. */
  route: string;
  /** Tells cheap from costly calls where `route` is too coarse. It is never shown or stored. */
  costKey?: string;
  /** Every normalised name of what is asked for. Access rules match any; the first is audited. */
  names: readonly string[];
  request: ChainRequest;
  /** Flat name and value pairs to send, in place of the client's headers of those names. */
  headers?: readonly string[];

  /** The highest block that the call names. */
  height?: number;
  /** The answer depends on nothing above `height`, so it cannot change once that is final. */
  fixed?: boolean;
  /** The oldest block needed, and of which kind of data, for nodes that prune. */
  history?: { readonly kind: string; readonly from: number };
  /** The body to send so that the answer is based on exactly this block. */
  pin?: (height: number) => Buffer;
  /** The answer when no node has `height`, for calls that a node would answer in part. */
  beyondHead?: () => Answer;

  /** The answer must be judged, so it is never streamed. */
  whole?: boolean;

  /** A write that is harmless to send again. */
  repeatable?: boolean;
  /** Set when the answer is public and repeatable. Equal keys share answers. */
  cacheKey?: string;
  /** Makes an answer that was given to an equal call fit this one. */
  adopt?: (answer: Answer) => Answer;

  /** Goes only to the node that claimed this key. */
  session?: string;
  /** Prefers the node that claimed this key. */
  about?: string;
  /** The node holds it open on purpose, so its duration says nothing of load. */
  longPoll?: boolean;
  /** The adapter answers by itself, and no node is asked. */
  answer?: Answer;
}

/** Several calls in one request. Each is routed by itself. */
export interface Batch {
  readonly kind: 'batch';
  readonly calls: readonly Call[];
  /** Receives one answer for each call, in order. */
  join(answers: readonly Answer[]): Answer;
}

export function isWrite(call: Call): boolean {
  return call.kind === 'write' || call.kind === 'signed-write';
}
