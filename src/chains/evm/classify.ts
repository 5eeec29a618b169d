import { findRule, type RouteRule } from '../../config/route-rules.js';
import type { ChainFeed } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { Batch, Call, ChainRequest } from '../call.js';
import { codes, RpcError } from '../jsonrpc/envelope.js';
import { stringOf } from '../jsonrpc/json-text.js';
import { errorAnswer, resultAnswer } from '../jsonrpc/reply.js';
import type { RpcRequest } from '../jsonrpc/request.js';
import { bodyOf, classifyRpc, rpcCall, shareAnswers } from '../jsonrpc/rpc-call.js';
import { MEMPOOL, type Mempool } from '../mempool.js';
import { pathOf } from '../normalize-path.js';
import { refusals, type Refusal } from '../refusal.js';
import { atHash, atHeight, blockNeeds, type BlockNeeds } from './block-needs.js';
import { heightText, type BlockRef, type FinalityTag } from './block-ref.js';
import { OwnPost, type EvmCall, type MakePart } from './evm-call.js';
import { filterGone, filterIn, isBlockFilter, pollBlockFilter } from './filters.js';
import { LOG_RANGE, LogRange } from './log-range.js';
import { methodNamed, type Method } from './methods.js';
import type { FleetTraits } from './node-traits.js';

export interface ClassifierSettings {
  readonly routes: readonly RouteRule[];
  readonly maxBatch: number;
  readonly maxLogParts: number;
  readonly feed: ChainFeed;
  readonly mempool: Mempool;
  readonly traits: FleetTraits;
}

/** As on a node, this keeps web pages from calling without a preflight. */
const NOT_JSON: Refusal = {
  code: 'not-json',
  status: 415,
  message: 'Send the header Content-Type: application/json',
};
const AMBIGUOUS = 'Each key that names a block must appear once, in its standard spelling';
/** Makes of node disagree on filters with wildcard topics, and on short storage keys. */
const DISPUTED = /null|\[\s*\]|^"0x(?:[\da-f]{2})*[\da-f]?"$/i;
const ADDRESS_OR_WORD = /^"0x(?:[\da-f]{40}|[\da-f]{64})"$/i;

/** Says what each JSON-RPC call is, and which nodes may answer it. */
export class Classifier {
  constructor(private readonly settings: ClassifierSettings) {}

  classify(request: ChainRequest): Call | Batch | Refusal {
    if (pathOf(request.url) !== '/') return refusals.noPool;
    const type = request.headers['content-type'] ?? '';
    if (request.method === 'POST' && !/^application\/json/i.test(type)) return NOT_JSON;

    const { maxBatch } = this.settings;
    const isOwn = request instanceof OwnPost;
    const plain = { method: 'POST', url: '/', headers: request.headers, body: undefined };
    return classifyRpc(request, { maxBatch, defaultVersion: '2.0' }, (rpc) => {
      const name = rpc.method.toLowerCase();
      const call = this.toCall(rpc, plain, isOwn ? methodNamed(name) : this.underRules(name), true);
      if (isOwn) call.depth ??= 0;
      return call;
    });
  }

  /** A rule may deny anything and lift a denial, but cannot change what a known method does. */
  private underRules(name: string): Method {
    const method = methodNamed(name);
    const { routes } = this.settings;
    // A read may be sent twice, and by any client, so `debug_*` must not make one of `debug_setHead`.
    const rules = method.kind === 'denied' ? routes.filter((it) => !isWildcardRead(it)) : routes;
    const rule = findRule(rules, 'POST', [name]);
    if (!rule) return method;
    const { kind, cache, match } = rule;
    if (kind === 'deny') return { name: match.text, kind: 'denied' };
    return method.guessed ? { ...method, name: match.text, kind, shared: cache } : method;
  }

  private toCall(
    rpc: RpcRequest,
    request: ChainRequest,
    method: Method,
    maySplit: boolean,
  ): EvmCall {
    const needs = blockNeeds(method, rpc.params, this.heightOf);
    const filter = filterIn(method, rpc);
    const params = filter?.params ?? rpc.namedParams ?? needs?.params ?? [];
    const call = rpcCall(rpc, request, method.kind, method.name, params) as EvmCall;
    call.method = method;
    if (call.kind === 'denied') return call;

    call.session = filter?.id;
    call.answer = needs ? ownAnswer(call) : invalidParams(rpc, AMBIGUOUS);
    if (call.answer || !needs) return call;
    if (!method.guessed && !filter) call.feature = method.name;
    if (method.role === 'height') call.answerAt = (at) => resultAnswer(rpc, heightText(at.height));
    if (method.role === 'send') call.repeatable = true;
    if (method.role === 'send-and-wait') call.longPoll = true;
    this.routeByBlocks(call, needs);
    call.about = this.mempoolFor(call);
    if (method.shared && !call.isEarliest && !call.about) shareAnswers(call, params);
    if (maySplit) this.planSplit(call, needs, request);
    return call;
  }

  private readonly heightOf = (tag: FinalityTag): number | undefined => {
    const { feed } = this.settings;
    const height = feed.finality()[tag === 'safe' ? 'safeHeight' : 'finalHeight'];
    return height === undefined ? undefined : Math.min(height, feed.served()?.height ?? height);
  };

  private routeByBlocks(call: EvmCall, needs: BlockNeeds): void {
    const { method, rpc } = call;
    const refs = method.role === 'constant' ? [0] : needs.refs;
    const heights = refs.filter((ref) => typeof ref === 'number');
    const oldest = Math.min(...heights);
    call.isEarliest = refs[0] === 'earliest';
    if (method.history && oldest < Infinity) call.history = { kind: method.history, from: oldest };
    // A filter is meant to wait for blocks to come.
    if (method.role === 'new-filter') return;
    call.deterministic = this.isDeterministic(call, needs);
    if (method.byHash) call.byBlockId = true;
    if (refs.length === 0) return;

    if (heights.length > 0) call.height = Math.max(...heights);
    const [from, to] = refs;
    if (method.ranged && typeof to === 'number') {
      call.beyondHead = () => invalidParams(rpc, 'The range ends past the head');
      if (method.role === 'logs' && typeof from === 'number') {
        call.size = { cap: LOG_RANGE, amount: to - from + 1 };
      }
    }
    if (heights.length === refs.length) call.fixed = true;
    else if (refs.every((ref) => ref === 'pending')) call.kind = 'pending';
    else if (from === 'hash' && refs.length === 1) call.byBlockId = true;
    else if (refs.includes('latest') && !refs.some(isLeftToNode)) this.pinLatest(call, needs);
    if (call.pin ?? call.fixed) {
      const served = this.settings.feed.served()?.height ?? -1;
      call.depth = served - (oldest < Infinity ? oldest : served);
    }
  }

  private pinLatest(call: EvmCall, needs: BlockNeeds): void {
    const { method, rpc } = call;
    const { traits } = this.settings;
    if (method.role === 'proof' && !traits.provePastBlocks) return;
    const honourHash = method.ranged ? traits.takeLogHashes : traits.takeHashes;
    if (method.takesHash && honourHash && needs.refs.every((ref) => ref === 'latest')) {
      call.byBlockId = true;
      call.pin = (_, id) => bodyOf(rpc, atHash(method, needs.params, id));
    } else {
      call.pin = (height) => bodyOf(rpc, atHeight(method, needs, height));
    }
  }

  /** A client must not be able to word a call so that honest nodes answer it differently. */
  private isDeterministic({ method, rpc }: EvmCall, { refs }: BlockNeeds): boolean {
    if (refs.some((ref) => ref === 'earliest' || ref === 'pending' || ref === 'other'))
      return false;
    if (method.role === 'call') return this.settings.traits.callAlike && rpc.params.length <= 2;
    if (!method.deterministic) return false;
    const keys = rpc.params.slice(0, method.ranged ? 1 : (method.blockAt ?? 1));
    return keys.every((text) => ADDRESS_OR_WORD.test(text) || !DISPUTED.test(text));
  }

  /** Sends and pending reads follow the last send, so that a nonce counts what has not yet spread. */
  private mempoolFor({ kind, method, rpc }: EvmCall): string | undefined {
    const { mempool } = this.settings;
    if (method.role === 'transaction') return mempool.takerOf(stringOf(rpc.params[0]));
    const isSend = kind === 'signed-write' || method.role === 'sign-and-send';
    return isSend || (kind === 'pending' && mempool.isWorthFollowing) ? MEMPOOL : undefined;
  }

  private planSplit(call: EvmCall, needs: BlockNeeds, request: ChainRequest): void {
    const { role } = call.method;
    if (role !== 'logs' && role !== 'poll-filter') return;
    const { feed, maxLogParts } = this.settings;
    const makePart: MakePart = (method, params) => {
      const rpc = { ...call.rpc, id: call.rpc.id ?? '1', method, params };
      return this.toCall(rpc, request, methodNamed(method.toLowerCase()), false);
    };
    const [from, to] = needs.refs;
    if (isBlockFilter(call.session)) {
      call.split = (parts) => pollBlockFilter(call, parts, makePart, feed);
    } else if (from !== to && !needs.refs.some(isLeftToNode)) {
      call.split = (parts) => new LogRange(call, needs, parts, makePart, maxLogParts).read();
    }
  }
}

const isLeftToNode = (ref: BlockRef): boolean =>
  ref === 'pending' || ref === 'hash' || ref === 'other';

const isWildcardRead = ({ kind, match }: RouteRule): boolean =>
  kind === 'read' && match.text.includes('*');

function ownAnswer(call: EvmCall): Answer | undefined {
  const { rpc, method, session } = call;
  if (method.role === 'subscription') {
    const message = 'Subscribe over WebSocket, and not in a batch';
    return errorAnswer(rpc, new RpcError(codes.methodNotFound, message));
  }
  if (session === '') return filterGone(call);
  const hidesBlock =
    rpc.namedParams !== undefined && (method.ranged ?? method.blockAt !== undefined);
  return hidesBlock ? invalidParams(rpc, 'params must be an array') : undefined;
}

function invalidParams(rpc: RpcRequest, message: string): Answer {
  return errorAnswer(rpc, new RpcError(codes.invalidParams, message));
}
