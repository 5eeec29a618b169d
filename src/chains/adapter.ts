import type { WebSocket } from 'ws';
import type { z } from 'zod';
import type { Clock } from '../clock.js';
import type { RouteRule } from '../config/route-rules.js';
import type { Answer } from './answer.js';
import type { Batch, Call, ChainRequest } from './call.js';
import type { Refusal } from './refusal.js';

/** The ledger that every chain has. */
export const MAIN = 'main';

export interface Head {
  readonly height: number;
  readonly id: string;
  /** Saves a look-up for each new block. */
  readonly parentId?: string;
  /** The block's own timestamp, in Unix milliseconds. */
  readonly time?: number;
  /** On a chain with slots, the Unix time before which no further block can exist. */
  readonly slotEnd?: number;
  /** The highest final block, when the chain says so itself. */
  readonly finalHeight?: number;
}

export interface NodeIdentity {
  readonly network?: string;
  readonly version?: string;
  /** The node's clock in Unix milliseconds, when it can be had more exactly than from `Date`. */
  readonly time?: number;
  /** Every ledger to track beside the main one. */
  readonly ledgers?: readonly string[];
}

/** How an adapter probes one node. Transport failures reject. */
export interface NodeClient {
  readonly name: string;
  get(path: string, headers?: Record<string, string>): Promise<Answer>;
  post(path: string, json: unknown): Promise<Answer>;
  /** Undefined unless the node has a `socketUrl`. */
  openSocket(): WebSocket | undefined;
}

/** Thrown by a probe that got an answer but no head. The message shows in status. */
export class NodeNotReady extends Error {
  constructor(
    readonly state: 'booting' | 'syncing' | 'down',
    message: string,
  ) {
    super(message);
  }
}

export type Outcome =
  | 'good'
  /** Final only from a node at the best known height. */
  | 'not-found'
  /** A valid error. It is passed on, and the node is not blamed. */
  | 'caller-fault'
  /** The node did nothing, so even a write may go elsewhere. */
  | 'refused'
  /** The node no longer keeps what `call.history` asks for. */
  | 'pruned'
  | 'node-fault';

export interface Verdict {
  readonly outcome: Outcome;
  /** The exact height behind the answer. */
  readonly height?: number;
  /** A height that the node had before it began to answer. */
  readonly low?: number;
  /** The answer depends on nothing above this block, like a receipt that was found. */
  readonly fixedAt?: number;
  /** A key that this node now knows: see `Call.session` and `Call.about`. */
  readonly claims?: string;
  /** Given to the client in place of the node's own answer. */
  readonly answer?: Answer;
}

/** What a WebSocket conversation may do, under its client's identity and the pool's guarantees. */
export interface PoolView {
  /** Routes a request as if it had come over HTTP. Never rejects. */
  ask(request: ChainRequest): Promise<Answer>;
  /** Whether this client may make the call. Counts towards its rate limit. */
  admit(call: Call): Promise<Refusal | undefined>;
}

/** The pool's own view of the main ledger, shared by all its clients. */
export interface ChainFeed {
  served(): Head | undefined;
  /** Calls back after each rise, fall or change of branch. Returns a way to stop. */
  onServed(listener: () => void): () => void;
  /** Routes a request on the adapter's own behalf. Never rejects. */
  ask(request: ChainRequest): Promise<Answer>;
  /** The nodes that hold the served height now. */
  holders(): readonly NodeClient[];
}

/** All that the balancer knows of a chain. There is one adapter for each pool. */
export interface ChainAdapter {
  /** A block with this many above it is final, unless heads carry a `finalHeight`. */
  readonly finalityDepth: number;

  /** Asked on first contact, after each failure, and now and then. */
  identify(node: NodeClient): Promise<NodeIdentity>;
  /** `known` is passed when only a change matters, so checks of sync state can be skipped. */
  head(node: NodeClient, ledger: string, known?: Head): Promise<Head>;
  /** Undefined when the node has no such block. */
  blockId(node: NodeClient, ledger: string, height: number): Promise<string | undefined>;
  /** Calls `hint` when the node announces a block, so that it is probed at once. */
  watchHeads?(node: NodeClient, hint: () => void): () => void;

  classify(request: ChainRequest): Call | Batch | Refusal;
  /** Sees whole answers only. One large enough to be streamed is judged by its status. */
  judge(call: Call, answer: Answer, node: string): Verdict;
  /** Words the balancer's own reply in the chain's error format. */
  refuse(refusal: Refusal, call?: Call): Answer;
  /** Speaks to WebSocket clients. Without it, an upgrade is classified and tunnelled. */
  converse?(client: WebSocket, pool: PoolView): void;
}

export interface PoolSettings<Options> {
  /** Milliseconds. */
  readonly blockTime: number;
  readonly routes: readonly RouteRule[];
  readonly options: Options;
  readonly feed: ChainFeed;
  readonly clock: Clock;
}

/** A family of chains, as named by `chain` in the config. */
export interface Chain<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The default `blockTime`, in milliseconds. */
  readonly blockTime: number;
  /** The keys that this chain adds to a pool's config. */
  readonly options: Shape;
  /** The kinds of data that its nodes may prune: the keys of a node's `keeps`. */
  readonly historyKinds?: readonly string[];
  create(settings: PoolSettings<z.output<z.ZodObject<Shape>>>): ChainAdapter;
}
