import { isWrite, type Call } from '../../../src/chains/call.js';
import { refusals } from '../../../src/chains/refusal.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { RoutePattern } from '../../../src/config/route-rules.js';
import type { ClientConfig } from '../../../src/config/schema.js';
import { BALANCER } from '../request.js';
import { respondNow, type Layer } from '../service.js';

interface Guarded {
  readonly name: string;
  readonly config: PoolConfig;
}

/** Refuses the calls that the pool's rules, or the client's own, do not allow. */
export function auth(pool: Guarded): Layer {
  return (next) => (request, respond) => {
    const { call, client, accepts } = request;
    // Nothing inside a tunnel is judged, so it may not lead to a ledger.
    const isAllowed =
      (accepts !== 'tunnel' || call.kind === 'timeless') &&
      (client === BALANCER ? call.kind !== 'denied' : permits(pool, client.config, call));
    if (isAllowed) return next(request, respond);
    return respondNow(
      respond,
      call.exposes && call.kind !== 'denied' ? refusals.exposes : refusals.denied,
    );
  };
}

export function permits(pool: Guarded, client: ClientConfig | undefined, call: Call): boolean {
  if (call.kind === 'denied') return false;
  if (client) {
    const { pools, readOnly, allow, deny } = client;
    const matches = (rule: RoutePattern): boolean => rule.matches(call.request.method, call.names);
    const isPermitted =
      (pools?.includes(pool.name) ?? true) &&
      !(readOnly && isWrite(call)) &&
      (allow?.some(matches) ?? true) &&
      !deny.some(matches);
    if (!isPermitted) return false;
  }
  return !call.exposes || mayReadRaw(pool.config, client, call, call.exposes);
}

/** A raw ledger route holds the data of others, so a denial of any of those covers it too. */
function mayReadRaw(
  { routes }: PoolConfig,
  client: ClientConfig | undefined,
  { request, names }: Call,
  prefixes: readonly string[],
): boolean {
  const coversAll = (rule: RoutePattern): boolean =>
    prefixes.some((prefix) => rule.coversAllUnder(prefix));
  const namesIt = (rule: RoutePattern): boolean =>
    rule.matches(request.method, names) && !coversAll(rule);
  const hidesData = (rule: RoutePattern): boolean =>
    prefixes.some((prefix) => rule.mayMatchUnder(prefix));
  const { allow, deny = [] } = client ?? {};
  if (allow?.some(namesIt)) return true;
  if (deny.some(hidesData)) return false;
  const hasDenial = routes.some(
    ({ kind, match }) => kind === 'deny' && match.coversReads && hidesData(match),
  );
  return !hasDenial || routes.some(({ kind, match }) => kind === 'read' && namesIt(match));
}
