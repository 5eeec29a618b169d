import type { Answer, AnswerInPieces } from './answer.js';

/** By lower-case name. Repeated headers are joined by commas. */
export interface RequestHeaders {
  readonly [name: string]: string | string[] | undefined;
  readonly 'content-type'?: string;
  readonly connection?: string;
  readonly origin?: string;
}

/** A client's request, without its pool's prefix and the credentials meant for the balancer. */
export interface ChainRequest {
  readonly method: string;
  /** Path and query, as the client wrote them. */
  readonly url: string;
  readonly headers: RequestHeaders;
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
  /**
   * For a route that shows what other routes hold, such as a ledger's raw blocks: the prefixes of
   * those routes' names. A client that is denied any of them needs this route allowed by name.
   */
  exposes?: readonly string[];
  request: ChainRequest;
  /** The client's headers that must not reach a node. */
  withheldHeaders?: readonly string[];
  /** Flat name and value pairs to send, in place of the client's headers of those names. */
  headers?: readonly string[];

  /** The highest block that the call names. */
  height?: number;
  /** The answer depends on nothing above `height`, so it cannot change once that is final. */
  fixed?: boolean;
  /** The oldest block needed, and of which kind of data, for nodes that prune. */
  history?: { readonly kind: string; readonly from: number };
  /** What some nodes may lack, such as a method. */
  feature?: string;
  /** How much it asks for, where nodes may cap that, such as a range of blocks. */
  size?: { readonly cap: string; readonly amount: number };
  /** The body to send so that the answer is based on exactly this block. */
  pin?: (height: number, id: string) => Buffer;
  /** The body names its block by id, so no other branch can answer, and no probe is needed. */
  byBlockId?: boolean;
  /** The adapter can answer from the served block alone, as for the height itself. */
  answerAt?: (head: { readonly height: number; readonly id: string }) => Answer;
  /** The adapter answers by making other calls, such as the parts of a long range. */
  split?: (parts: PartCaller) => Promise<Answer>;
  /** The answer when no node has `height`, for calls that a node would answer in part. */
  beyondHead?: () => Answer;

  /** The answer must be judged, so it is never streamed. */
  whole?: boolean;

  /** A write that no relay would pass on. */
  needsForger?: boolean;
  /** A write that is harmless to send again. */
  repeatable?: boolean;
  /** For a signed write of several transactions: a call that sends one of them again. */
  resend?: (id: string) => Call;
  /** Every honest node gives the same answer at one block, so answers can be spot-checked. */
  deterministic?: boolean;
  /** Set when the answer is public and repeatable. Equal keys share answers. */
  cacheKey?: string;
  /** An application's own data, which is never shared between identified clients. */
  confidential?: boolean;
  /** Makes an answer that was given to an equal call fit this one. */
  adopt?: (answer: Answer) => Answer;

  /** Goes only to the node of this name, as a call to one of its wallets must. */
  node?: string;
  /** Goes only to the node that claimed this key. */
  session?: string;
  /** Prefers the node that claimed this key. */
  about?: string;
  /** The node holds it open on purpose, so its duration says nothing of load. */
  longPoll?: boolean;
  /** The adapter answers by itself, and no node is asked. */
  answer?: Answer;
}

/** What a split call may do, under its client's deadline and memory. */
export interface PartCaller {
  /** The served height, at which `latest` is to be read in every part. */
  readonly height: number;
  /** For each node that could take a part: its known cap of this name, or Infinity. */
  caps(name: string): number[];
  /** Routes, retries and caches one part. `outcome` is an `Outcome` or a refusal's code. */
  ask(part: Call): Promise<{ readonly answer: Answer; readonly outcome: string }>;
}

/** Several calls in one request. Each is routed by itself. */
export interface Batch {
  readonly kind: 'batch';
  readonly calls: readonly Call[];
  /** Receives one answer for each call, in order. */
  join(answers: readonly Answer[]): Answer;
  /** Like `join`, but it copies nothing, so that a large reply can be put together bit by bit. */
  joinInPieces?(answers: readonly Answer[]): AnswerInPieces;
}

export function isWrite(call: Call): boolean {
  return call.kind === 'write' || call.kind === 'signed-write';
}
