import { findRule, type RouteRule } from '../../config/route-rules.js';
import { MAIN } from '../adapter.js';
import type { Call, ChainRequest } from '../call.js';
import { isAmbiguous, normalizePath, queryOf, shapeOf } from '../normalize-path.js';
import { refusals, type Refusal } from '../refusal.js';
import { toHeight } from '../to-height.js';
import type { RestOptions } from './options.js';

export interface RestCall extends Call {
  /** The answer reads the latest state, whose height it gives in `heightHeaders.response`. */
  tellsHeight?: boolean;
}

export function classify(
  request: ChainRequest,
  rules: readonly RouteRule[],
  options: RestOptions,
): RestCall | Refusal {
  const { method, url, headers } = request;
  const path = normalizePath(url);
  if (path === undefined) return refusals.badPath;

  const names = [path];
  const rule = findRule(rules, method, names);
  const kind = rule?.kind ?? (method === 'GET' || method === 'HEAD' ? 'read' : 'write');
  const route = rule?.match.text ?? `other ${kind}`;
  const call: RestCall = {
    kind: kind === 'deny' ? 'denied' : kind,
    ledger: MAIN,
    route,
    costKey: `${method} ${shapeOf(path)}`,
    names,
    request,
  };
  if (kind === 'deny') return call;
  if (isAmbiguous(url)) return refusals.badPath;
  if (method === 'OPTIONS') return { ...call, kind: 'timeless', route: 'preflight' };
  if (kind === 'write') return call;

  const pending = options.pending.find((pattern) => pattern.matches(method, names));
  if (pending) return { ...call, kind: 'pending', route: pending.text };
  routeByHeight(call, path, options);
  if (rule?.cache && method === 'GET') {
    const { request: heightHeader } = options.heightHeaders;
    call.cacheKey = heightHeader ? `${url} ${String(headers[heightHeader])}` : url;
  }
  return call;
}

/** Height 0 is left as an ordinary read, because many chains take it to mean the latest block. */
function routeByHeight(
  call: RestCall,
  path: string,
  { heights, heightHeaders }: RestOptions,
): void {
  const { method, url, headers } = call.request;
  for (const { match, query, segment, fixed } of heights) {
    if (!match.matches(method, call.names)) continue;
    const values = query === undefined ? [path.split('/')[segment]] : queryOf(url).getAll(query);
    const height = values.length === 1 ? toHeight(values[0]) : undefined;
    if (!height) continue;
    Object.assign(call, { route: match.text, height, fixed });
    call.history = { kind: 'blocks', from: height };
    return;
  }
  if (heightHeaders.except.some((pattern) => pattern.matches(method, call.names))) return;
  const height = heightHeaders.request && toHeight(headers[heightHeaders.request]);
  if (height)
    Object.assign(call, { height, fixed: true, history: { kind: 'state', from: height } });
  else call.tellsHeight = true;
}
