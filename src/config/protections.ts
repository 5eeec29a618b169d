import type { RoutePattern } from './route-rules.js';
import type { ClientConfig, Config } from './schema.js';

/** A client's keys whose absence lets it do more, or lets more callers pass as it. */
const RESTRICTIONS = [
  'key',
  'certificate',
  'addresses',
  'pools',
  'allow',
  'readOnly',
  'rateLimit',
] as const;

/**
 * The protections that `running` has and `next` lacks, by their keys. A file that is saved in two
 * writes, or cut short by a full disk, is often valid and differs in just this way.
 */
export function* droppedProtections(running: Config, next: Config): Generator<string> {
  const sections = (config: Config): Record<string, unknown> => ({
    clients: config.clients,
    tls: config.tls,
    audit: config.audit,
    'audit.key': config.audit && next.audit && config.audit.key,
    'admin.token': config.admin.token,
    'agents.token': running.agents.token && next.agents.token && config.agents.token,
    // Without it, everyone behind a proxy passes for a client that has the proxy's address.
    trustedProxies: config.trustedProxies.length > 0,
    'cors.origins': config.cors.origins,
  });
  const after = sections(next);
  for (const [key, value] of Object.entries(sections(running))) {
    if (isDropped(value, after[key])) yield key;
  }

  for (const client of next.clients ?? []) {
    const { name, key } = client;
    const before = running.clients?.find((old) => old.name === name || (key && old.key === key));
    if (before) yield* droppedRestrictions(before, client);
  }

  for (const [name, { routes }] of Object.entries(next.pools)) {
    const denials = (rules: typeof routes = []): RoutePattern[] =>
      rules.filter(({ kind }) => kind === 'deny').map(({ match }) => match);
    if (lacksAny(denials(running.pools[name]?.routes), denials(routes))) {
      yield `a denial in pools.${name}.routes`;
    }
    const agreed = (rules: typeof routes = []): RoutePattern[] =>
      rules.filter(({ agree }) => agree).map(({ match }) => match);
    if (lacksAny(agreed(running.pools[name]?.routes), agreed(routes))) {
      yield `an agree rule in pools.${name}.routes`;
    }
  }
}

function* droppedRestrictions(before: ClientConfig, after: ClientConfig): Generator<string> {
  for (const key of RESTRICTIONS) {
    if (isDropped(before[key], after[key])) yield `${key} of client ${before.name}`;
  }
  if (lacksAny(before.deny, after.deny)) yield `a denial of client ${before.name}`;
}

/** Gone, or a secret that has lost its end. */
function isDropped(before: unknown, after: unknown): boolean {
  if (!before || before === after) return false;
  return !after || (typeof before === 'string' && before.startsWith(after as string));
}

function lacksAny(before: readonly RoutePattern[], after: readonly RoutePattern[]): boolean {
  const kept = new Set(after.map(({ text }) => text));
  return before.some(({ text }) => !kept.has(text));
}
