import { findRule, type RouteRule } from '../../config/route-rules.js';
import { MAIN } from '../adapter.js';
import type { Answer } from '../answer.js';
import type { Batch, ChainRequest } from '../call.js';
import { pathOf } from '../normalize-path.js';
import { refusals, type Refusal } from '../refusal.js';
import { blockNeeds, type BlockNeeds } from './block-needs.js';
import type { FinalityTag } from './block-ref.js';
import { OwnPost, type EvmCall } from './evm-call.js';
import { nodeFilterId } from './filter-id.js';
import { bytesOf, stringOf, viewOf } from './json-text.js';
import { MEMPOOL, type Mempool } from './mempool.js';
import { methodNamed, type Method } from './methods.js';
import { addressTo, errorAnswer, joinAnswers, refusalAnswer } from './rpc-answer.js';
import {
  codes,
  listText,
  parseRequests,
  requestText,
  RpcError,
  type Parsed,
  type RpcRequest,
} from './rpc-request.js';

export interface ClassifySettings {
  readonly routes: readonly RouteRule[];
  readonly maxBatch: number;
  readonly heightOf: (tag: FinalityTag) => number | undefined;
  readonly servedHeight: () => number;
  readonly mempool: Mempool;
}

const NOT_POST: Refusal = { code: 'not-post', status: 405, message: 'Send JSON-RPC with POST' };
/** As on a node, this keeps web pages from calling without a preflight. */
const NOT_JSON: Refusal = {
  code: 'not-json',
  status: 415,
  message: 'Send the header Content-Type: application/json',
};
const AMBIGUOUS = 'Each key that names a block must appear once, in its standard spelling';
const HEADERS = ['content-type', 'application/json', 'accept-encoding', 'identity'];
/** Ids that every node echoes unchanged. Others are swapped for one that it does. */
const PLAIN_ID = /^(0|[1-9]\d{0,14}|"[\w.:-]{1,128}")$/;
const MAX_CACHE_KEY = 16_384;

export function classify(
  request: ChainRequest,
  settings: ClassifySettings,
): EvmCall | Batch | Refusal {
  if (pathOf(request.url) !== '/') return refusals.noPool;
  if (request.method === 'OPTIONS') return bareCall('preflight', { ...request, body: undefined });
  if (request.method !== 'POST') return NOT_POST;
  if (!/^application\/json/i.test(request.headers['content-type'] ?? '')) return NOT_JSON;

  const parsed = parseRequests(request.body ? viewOf(request.body) : '', settings.maxBatch);
  if (!Array.isArray(parsed)) return toCall(parsed, request, settings);
  const calls = parsed.map((rpc) => toCall(rpc, request, settings));
  return { kind: 'batch', calls, join: joinAnswers };
}

function bareCall(route: string, request: ChainRequest): EvmCall {
  return { kind: 'timeless', ledger: MAIN, route, names: [route], request, id: 'null' };
}

function toCall(rpc: Parsed, request: ChainRequest, settings: ClassifySettings): EvmCall {
  if (rpc instanceof RpcError) {
    return { ...bareCall('invalid', request), id: rpc.id, answer: errorAnswer(rpc) };
  }
  const name = rpc.method.toLowerCase();
  const names = [name];
  const rule = request instanceof OwnPost ? undefined : findRule(settings.routes, 'POST', names);
  const method = rule ? applyRule(methodNamed(name), rule) : methodNamed(name);
  const { id } = rpc;
  const isPlain = id !== undefined && PLAIN_ID.test(id);
  const bodyOf = (params: string): Buffer =>
    bytesOf(requestText(isPlain ? id : '1', rpc.method, params));

  const needs = blockNeeds(method, rpc.params, settings.heightOf);
  const filter = method.role === 'use-filter' ? filterIn(rpc) : undefined;
  const params = filter?.params ?? rpc.namedParams ?? listText(needs?.params ?? []);
  const call: EvmCall = {
    kind: method.kind,
    ledger: MAIN,
    route: method.name,
    names,
    request: { method: 'POST', url: '/', headers: request.headers, body: bodyOf(params) },
    headers: HEADERS,
    whole: !isPlain,
    session: filter?.id,
    repeatable: method.role === 'send' || undefined,
    id,
    rpc,
    method,
  };
  if (call.kind === 'denied') return call;

  const answer = needs ? ownAnswer(method, call) : failure(id, codes.invalidParams, AMBIGUOUS);
  if (answer || !needs) return Object.assign(call, { answer });
  routeByBlocks(call, method, needs, bodyOf);
  const served = settings.servedHeight();
  if (call.pin ?? call.fixed) call.depth = served - (call.height ?? served);
  if (followsSend(call, rpc, settings.mempool)) {
    call.about = MEMPOOL;
  } else if (method.shared && id !== undefined && params.length <= MAX_CACHE_KEY) {
    call.cacheKey = rpc.method + params;
    call.adopt = (shared) => addressTo(id, shared);
  }
  return call;
}

/** A rule may deny anything and lift a denial, but cannot change what a known method does. */
function applyRule(method: Method, { kind, cache, match }: RouteRule): Method {
  if (kind === 'deny') return { name: match.text, kind: 'denied' };
  return method.guessed ? { name: match.text, kind, shared: cache } : method;
}

function followsSend({ kind, method }: EvmCall, { params }: RpcRequest, mempool: Mempool): boolean {
  if (kind === 'pending') return mempool.isWorthFollowing;
  if (kind === 'signed-write') return true;
  return method?.role === 'transaction' && mempool.has(stringOf(params[0]) ?? '');
}

function filterIn({ params }: RpcRequest): { id: string; params: string } | undefined {
  const id = stringOf(params[0])?.toLowerCase() ?? '';
  const nodeId = nodeFilterId(id);
  return nodeId === undefined ? undefined : { id, params: `["${nodeId}"]` };
}

function ownAnswer({ role, blockAt, ranged }: Method, call: EvmCall): Answer | undefined {
  const { id } = call;
  if (role === 'subscription') {
    return failure(id, codes.methodNotFound, 'Subscribe over WebSocket, and not in a batch');
  }
  if (role === 'use-filter' && call.session === undefined) {
    return addressTo(id, refusalAnswer(refusals.sessionGone));
  }
  const hidesBlock = call.rpc?.namedParams !== undefined && (ranged ?? blockAt !== undefined);
  return hidesBlock ? failure(id, codes.invalidParams, 'params must be an array') : undefined;
}

function failure(id: string | undefined, code: number, message: string): Answer {
  return addressTo(id, errorAnswer(new RpcError(code, message)));
}

function routeByBlocks(
  call: EvmCall,
  method: Method,
  needs: BlockNeeds,
  bodyOf: (params: string) => Buffer,
): void {
  const refs = method.role === 'constant' ? [0] : needs.refs;
  const heights = refs.filter((ref) => typeof ref === 'number');
  if (method.history && heights.length > 0) {
    call.history = { kind: method.history, from: Math.min(...heights) };
  }
  // A filter is meant to wait for blocks to come.
  if (method.role === 'new-filter' || refs.length === 0) return;
  if (heights.length > 0) call.height = Math.max(...heights);
  if (method.ranged && typeof refs[1] === 'number') {
    call.beyondHead = () => failure(call.id, codes.invalidParams, 'The range ends past the head');
  }
  if (heights.length === refs.length) call.fixed = true;
  else if (refs.every((ref) => ref === 'pending')) call.kind = 'pending';
  else if (refs.every((ref) => ref === 'latest' || typeof ref === 'number')) {
    call.pin = (height) => bodyOf(listText(needs.at(height)));
  }
}
