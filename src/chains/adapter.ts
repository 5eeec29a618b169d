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
  /** The highest final block, when the chain says so itself. */
  readonly finalHeight?: number;
  /** The highest block that the chain calls unlikely to be replaced. */
  readonly safeHeight?: number;
  /** The total work up to this block, on a chain where most work wins a fork. */
  readonly work?: bigint;
}

export interface NodeIdentity {
  readonly network?: string;
  /** Other names of that network, any of which the pool's `network` may give. */
  readonly networkAliases?: readonly string[];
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
  /** The node no longer keeps what is asked for. Every other node may be tried. */
  | 'pruned'
  /** The node lacks the method, or the call is over one of its caps. Likewise. */
  | 'unsupported'
  /** An error that may be this node's alone. It is final once a second node gives it too. */
  | 'node-error'
  /** No valid answer at all. */
  | 'node-fault';

/** Something that nodes of one pool may differ in. Its name comes from a bounded set. */
export interface Capability {
  /** Matches `Call.feature`, `Call.history.kind` or `Call.size.cap`. The cap `batch` is built in. */
  readonly name: string;
  readonly kind: 'feature' | 'history' | 'cap';
}

/** What a node does with a write to one ledger. */
export type WriteRole =
  /** It makes blocks itself. */
  | 'forger'
  /** It passes writes on to the nodes that do. */
  | 'relay'
  /** It acknowledges writes that then never reach a block. */
  | 'dead-end';

/** How the balancer follows acknowledged writes into blocks. Failures reject. */
export interface WriteLookup {
  /** `find` may miss a transaction in an old block, so no block is left unread after a long stop. */
  readonly isShallow?: boolean;
  /** The height of the block that holds it, `pending` in this node's pool, or else undefined. */
  find(node: NodeClient, ledger: string, id: string): Promise<number | 'pending' | undefined>;
  /** The ids in one block. With this, `find` is needed only for writes that are overdue. */
  transactionsIn?(node: NodeClient, ledger: string, height: number): Promise<readonly string[]>;
}

/** How several reads travel to a node in one request. */
export interface Packing {
  /** Each body is a call's own, or what its `pin` gave. Callers' ids may collide. */
  pack(calls: readonly Call[], bodies: readonly Buffer[]): Buffer;
  /**
   * For each call, the answer that it would have had alone, or undefined if the node left it out.
   * Undefined as a whole when the node turned the batch down.
   */
  unpack(calls: readonly Call[], answer: Answer): (Answer | undefined)[] | undefined;
}

export interface Verdict {
  readonly outcome: Outcome;
  /** The exact height behind the answer. */
  readonly height?: number;
  /** A height that the node had before it began to answer. */
  readonly low?: number;
  /**
   * The answer depends on nothing above this block, like a receipt that was found. For a write or
   * a session, the highest block that it names. The reply waits until that block is served.
   */
  readonly fixedAt?: number;
  /** The id of the block at `fixedAt`. Where the balancer knows that id, it saves a probe. */
  readonly blockId?: string;
  /** Equal for equal errors, such as the code and message. It is compared, and never shown. */
  readonly error?: string;
  /** The answer is empty, which may only mean that the node does not keep this kind of history. */
  readonly mayBePruned?: string;
  /** What the node seems to lack. It prompts `checkCapability`, and is not believed by itself. */
  readonly suspects?: Capability;
  /** The ids of the transactions that the node took, which the balancer follows into a block. */
  readonly transactions?: readonly string[];
  /** The keys that this node now knows: see `Call.session` and `Call.about`. */
  readonly claims?: string | readonly string[];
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
  /** The highest blocks that most nodes call final and safe. Undefined on chains without them. */
  finality(): { readonly finalHeight?: number; readonly safeHeight?: number };
}

/** All that the balancer knows of a chain. There is one adapter for each pool. */
export interface ChainAdapter {
  /** A block with this many above it is final, unless heads carry a `finalHeight`. */
  readonly finalityDepth: number;
  /** Blocks are mined at random moments, so neither a long gap nor a timestamp says much. */
  readonly hasRandomGaps?: boolean;
  /** Without it, writes are not followed. */
  readonly writes?: WriteLookup;
  /** Without it, each call of a batch is a request of its own. */
  readonly packing?: Packing;

  /** Asked on first contact, after each failure, and now and then. */
  identify(node: NodeClient): Promise<NodeIdentity>;
  /**
   * `known` is passed when only a change matters, so checks of sync state can be skipped. Such a
   * probe confirms answers, so it should be one cheap request, and must notice a replaced tip.
   */
  head(node: NodeClient, ledger: string, known?: Head): Promise<Head>;
  /** Undefined when the node has no such block. */
  blockId(node: NodeClient, ledger: string, height: number): Promise<string | undefined>;
  /** Calls `hint` when the node announces a block, so that it is probed at once. */
  watchHeads?(node: NodeClient, hint: () => void): () => void;
  /** Asked with every full probe, so it should remember what it can. The default is a relay. */
  writeRole?(node: NodeClient, ledger: string, head: Head): Promise<WriteRole>;
  /** The ids in a node's pool, on a chain where they should not linger. Only `doctor` asks. */
  pooled?(node: NodeClient, ledger: string): Promise<readonly string[]>;
  /** What to do about a node that stays at this height while others advance, for `doctor`. */
  adviseStuck?(ledger: string, height: number): string;
  /**
   * Finds out with the adapter's own requests, which hold nothing that a client wrote. Gives 0 or 1
   * for a feature, the oldest block kept for history, the largest size allowed (or Infinity) for a
   * cap, and undefined when it cannot tell.
   */
  checkCapability?(
    node: NodeClient,
    capability: Capability,
    head: Head,
  ): Promise<number | undefined>;

  classify(request: ChainRequest): Call | Batch | Refusal;
  /** Sees whole answers, already inflated. */
  judge(call: Call, answer: Answer, node: string): Verdict;
  /** Judges an answer too large to hold, by its head and first bytes. The default is its status. */
  judgeStart?(call: Call, start: Answer): Verdict;
  /** What two honest nodes' answers at one block have in common. The default is the whole body. */
  comparable?(call: Call, answer: Answer): string;
  /** Words the balancer's own reply in the chain's error format. */
  refuse(refusal: Refusal, call?: Call): Answer;
  /** Speaks to WebSocket clients. Without it, an upgrade is classified and tunnelled. */
  converse?(client: WebSocket, pool: PoolView): void;
}

export interface PoolSettings<Options> {
  /** Milliseconds. */
  readonly blockTime: number;
  readonly routes: readonly RouteRule[];
  /** The pool's configured `network`. */
  readonly network?: string;
  readonly options: Options;
  readonly feed: ChainFeed;
  readonly clock: Clock;
}

/** A family of chains, as named by `chain` in the config. */
export interface Chain<Shape extends z.ZodRawShape = z.ZodRawShape> {
  /** The first guess at the block time, in milliseconds. */
  readonly blockTime: number;
  /** The default `maxInFlight`, for nodes with a short work queue. */
  readonly maxInFlight?: number;
  /** The keys that this chain adds to a pool's config. */
  readonly options: Shape;
  /** The kinds of data that its nodes may prune: the keys of a node's `keeps`. */
  readonly historyKinds?: readonly string[];
  create(settings: PoolSettings<z.output<z.ZodObject<Shape>>>): ChainAdapter;
}
