import { findRule, type RouteRule } from '../../config/route-rules.js';
import type { Batch, Call, ChainRequest } from '../call.js';
import {
  classifyRpc,
  errorAnswer,
  memberOf,
  paramsOf,
  resultAnswer,
  rpcCall,
  RpcError,
  shareAnswers,
  valueOf,
  type RpcRequest,
} from '../jsonrpc/index.js';
import { viewOf } from '../jsonrpc/json-text.js';
import { MEMPOOL, type Mempool } from '../mempool.js';
import { pathOf } from '../normalize-path.js';
import type { Refusal } from '../refusal.js';
import {
  errors,
  isHash,
  isHeight,
  type BitcoinCall,
  type Hints,
  type Params,
} from './bitcoin-call.js';
import type { BlockWaits } from './block-waits.js';
import { BLOCKS, COIN_INDEX, METHODS, TX_INDEX, type Method } from './methods.js';
import { isWalletMethod, walletCall, type Wallets } from './wallet.js';

export interface ClassifySettings {
  readonly routes: readonly RouteRule[];
  readonly maxBatch: number;
  readonly wallets: Wallets;
  readonly waits: BlockWaits;
  readonly hints: Hints;
}

const PATH = /^\/(?:wallet\/(.*))?$/s;
const NO_PATH: Refusal = { code: 'no-path', status: 404, message: 'Post to / or /wallet/NAME' };
const OUT_OF_RANGE = new RpcError(errors.invalidParameter, 'Block height out of range');

export function classify(
  request: ChainRequest,
  settings: ClassifySettings,
): Call | Batch | Refusal {
  const path = PATH.exec(pathOf(request.url));
  if (!path) return NO_PATH;
  // Clients always send a password. It is for no node, and would keep answers from being shared.
  const forNode = {
    ...request,
    url: '/',
    headers: { ...request.headers, authorization: undefined },
  };
  return classifyRpc(request, { maxBatch: settings.maxBatch, defaultVersion: '1.0' }, (rpc) =>
    classifyCall(rpc, forNode, path[1], settings),
  );
}

function classifyCall(
  rpc: RpcRequest,
  request: ChainRequest,
  wallet: string | undefined,
  settings: ClassifySettings,
): BitcoinCall {
  const name = rpc.method.toLowerCase();
  const method = METHODS.get(rpc.method);
  const rule = findRule(settings.routes, 'POST', [name]);
  // Only a rule with a method's whole name allows it, so that no wildcard can let in `stop`.
  const allowing = settings.routes.find(({ match }) => match.text.toLowerCase() === name);
  const route = method || allowing || isWalletMethod(name) ? name : 'other';
  if (rule?.kind === 'deny' || (method?.isSlow && !allowing)) {
    return rpcCall(rpc, request, 'denied', route);
  }
  if (method) return chainCall(rpcCall(rpc, request, method.kind, route), method, settings);
  if (name === 'listwallets') {
    // A node would list its own, which may be neither all of the pool's nor open to clients.
    const answer = resultAnswer(
      rpc,
      viewOf(Buffer.from(JSON.stringify([...settings.wallets.keys()]))),
    );
    return { ...rpcCall(rpc, request, 'timeless', name), answer };
  }
  if (isWalletMethod(name) || (allowing && wallet !== undefined)) {
    return walletCall(rpc, request, wallet, settings.wallets, allowing);
  }
  if (allowing?.kind !== 'read' && allowing?.kind !== 'write') {
    return rpcCall(rpc, request, 'denied', route);
  }
  const call = rpcCall(rpc, request, allowing.kind, route);
  if (allowing.cache) shareAnswers(call);
  return call;
}

function chainCall(call: BitcoinCall, method: Method, settings: ClassifySettings): BitcoinCall {
  const { rpc } = call;
  const { heights, mempool } = settings.hints;
  const params = readParams(rpc, method.params ?? []);
  call.feature = method.index ?? rpc.method;
  if (method.kind === 'signed-write') call.repeatable = true;
  const taker = isHash(params.txid) ? mempool.takerOf(params.txid) : undefined;
  call.about = mempoolFor(call, params, taker, mempool);

  const wait = settings.waits.for(rpc, params);
  if (wait) return { ...call, kind: 'timeless', split: wait };
  if (rpc.method === 'getblockcount' || rpc.method === 'getbestblockhash') {
    const byId = rpc.method === 'getbestblockhash';
    call.answerAt = ({ height, id }) => resultAnswer(rpc, byId ? `"${id}"` : `${height}`);
  }

  const block = params.blockhash ?? params.hash_or_height ?? params.height;
  if (rpc.method === 'gettxoutsetinfo' && block != null) call.feature = COIN_INDEX;
  if (rpc.method === 'getrawtransaction' && block == null && taker === undefined) {
    call.feature = TX_INDEX;
  }
  if (isHeight(block)) atHeight(call, block);
  if (isHash(block) && isImmutable(rpc, params)) {
    call.isImmutable = call.byBlockId = true;
    // Versions differ in which statistics they give.
    call.deterministic = rpc.method !== 'getblockstats';
  }
  const height = isHash(block) ? heights.get(block.toLowerCase()) : call.height;
  if (height !== undefined && (method.needsBody || rpc.method === 'getrawtransaction')) {
    call.history = { kind: BLOCKS, from: height };
  }

  // `getrawtransaction` and `gettxout` read the mempool too, unless they are told where to look.
  const skipsMempool = isHash(params.blockhash) || params.include_mempool === false;
  if (method.followsTip || skipsMempool) shareAnswers(call);
  return call;
}

/** Nodes pass a transaction on after a random delay, so for seconds only one mempool has it. */
function mempoolFor(
  { kind, rpc }: BitcoinCall,
  params: Params,
  taker: string | undefined,
  mempool: Mempool,
): string | undefined {
  if (kind === 'signed-write') return MEMPOOL;
  if (kind === 'pending') return taker ?? (mempool.isWorthFollowing ? MEMPOOL : undefined);
  if (rpc.method !== 'gettxout') return taker;
  // Any recent send may have spent the output.
  return params.include_mempool !== false && mempool.isSpreading ? MEMPOOL : undefined;
}

/** Empty when they cannot be read for sure, which leaves a plain read of the served block. */
function readParams(rpc: RpcRequest, names: readonly string[]): Params {
  const texts = paramsOf(rpc, names) ?? [];
  // Among named parameters, `args` may hold the leading ones by position.
  if (rpc.namedParams !== undefined && memberOf(rpc.namedParams, 'args')) return {};
  return Object.fromEntries(names.map((name, at) => [name, valueOf(texts[at])]));
}

function atHeight(call: BitcoinCall, height: number): void {
  // This one takes a height above the tip to mean the tip.
  if (call.rpc.method === 'getnetworkhashps') return;
  call.height = height;
  call.fixed = true;
  call.deterministic = call.rpc.method === 'getblockhash';
  call.beyondHead = () => errorAnswer(call.rpc, OUT_OF_RANGE);
}

/** Whether a call by block hash leaves out `confirmations`, which grows with every block. */
function isImmutable({ method }: RpcRequest, params: Params): boolean {
  const verbosity = params.verbosity ?? params.verbose;
  const isRaw = verbosity === 0 || verbosity === false;
  if (method === 'getrawtransaction') return isRaw || verbosity == null;
  return isRaw || method === 'getblockstats' || method === 'getblockfilter';
}
