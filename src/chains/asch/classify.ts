import { findRule, type RouteRule } from '../../config/route-rules.js';
import { MAIN } from '../adapter.js';
import type { Call, ChainRequest } from '../call.js';
import { isAmbiguous, normalizePath, queryOf, shapeOf } from '../normalize-path.js';
import { refusals, type Refusal } from '../refusal.js';
import type { AschCall } from './asch-call.js';
import { guardPeerRoute, type Surroundings } from './peer-routes.js';
import { mainRoutes, sideRoutes } from './routes.js';
import { resendFromBatch } from './transaction-batch.js';

const SIDE_CHAIN_PATH = /^\/api\/(chains|dapps)\/([^/]+)(\/.*)?$/s;
const ASK_FOR_HEIGHT = ['request-node-status', 'yes'];
const MAIN_API = /^\/(api|peer)\//;

export function classify(
  request: ChainRequest,
  surroundings: Surroundings,
  rules: readonly RouteRule[],
): AschCall | Refusal {
  const path = normalizePath(request.url);
  if (path === undefined) return refusals.badPath;

  const { sideChains } = surroundings.network;
  const [, , alias, tail] = SIDE_CHAIN_PATH.exec(path) ?? [];
  const chain = alias === undefined ? undefined : sideChains.find(alias);
  const local = chain ? (tail ?? '') : path;
  const builtIn = (chain ? sideRoutes : mainRoutes).find(request.method, local);
  // Serving it under the main chain's height could give a stale record.
  if (!chain && tail && !builtIn) return sideChains.settled ? refusals.noLedger : refusals.noNode;

  const names = chain ? chain.prefixes.map((prefix) => prefix + local) : [path];
  const isGet = request.method === 'GET' || request.method === 'HEAD';
  const call: AschCall = {
    kind: builtIn?.kind ?? (isGet ? 'read' : 'write'),
    ledger: chain?.name ?? MAIN,
    route: builtIn?.label ?? (isGet ? 'other read' : 'other write'),
    costKey: builtIn ? undefined : `${chain?.name ?? ''} ${shapeOf(local)}`,
    names,
    request: chain && alias === 'default' ? spellOut(request, chain.name) : request,
    headers: chain ? undefined : ASK_FOR_HEIGHT,
    height: builtIn?.height?.(local, request.url),
    fixed: builtIn?.fixed,
    about: builtIn?.transaction?.(local, request.url),
    cacheKey: builtIn?.shared && request.method === 'GET' ? request.url : undefined,
    deterministic: builtIn?.deterministic && request.method === 'GET',
    confidential: chain !== undefined && !builtIn?.isHeight,
    exposes: builtIn?.isRaw ? chain?.prefixes.map((prefix) => `${prefix}/`) : undefined,
    builtIn,
  };
  if (builtIn?.partial) {
    call.needsForger = true;
    call.resend = (id) => resendFromBatch(call, id);
  }

  if (!MAIN_API.test(path)) markAsWebContent(call, path, isGet);
  if (request.method === 'OPTIONS' && call.kind !== 'denied') {
    call.kind = 'timeless';
    call.route = 'preflight';
  }
  const rule = findRule(rules, request.method, names);
  if (rule) applyRule(call, rule);
  // A body is no part of the key, and a handler may read one.
  if (request.body) call.cacheKey = undefined;
  if (call.kind === 'denied') return call;
  if (isAmbiguous(request.url)) return refusals.badPath;
  const isPeerRoute = path.startsWith('/peer/') && request.method !== 'OPTIONS';
  return isPeerRoute ? guardPeerRoute(call, surroundings) : call;
}

/** The wallet's files and socket.io. */
function markAsWebContent(call: Call, path: string, isGet: boolean): void {
  if (path === '/socket.io') {
    call.kind = 'timeless';
    call.route = 'socket.io';
    call.session = queryOf(call.request.url).get('sid') ?? undefined;
    call.longPoll = call.session !== undefined;
  } else if (isGet && call.kind === 'read') {
    call.kind = 'timeless';
    call.route = 'static';
  }
}

/** A rule may deny anything, but cannot make a known write a read, or lift a denial. */
function applyRule(call: AschCall, rule: RouteRule): void {
  const isApplicationRoute = !call.builtIn && call.kind !== 'timeless';
  if (rule.kind !== 'deny' && !isApplicationRoute) return;
  call.kind = rule.kind === 'deny' ? 'denied' : rule.kind;
  call.route = rule.match.text;
  if (rule.cache && call.request.method === 'GET') call.cacheKey = call.request.url;
}

function spellOut(request: ChainRequest, name: string): ChainRequest {
  const url = request.url.replace(
    /^((?:\/+[^/]+){2}\/+)[^/?]+/,
    (_, start: string) => start + name,
  );
  return { ...request, url };
}
