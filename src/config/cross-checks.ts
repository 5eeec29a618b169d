import { mountOf } from './pool-schema.js';
import { BODIES_IN_MEMORY, type Config } from './schema.js';
import { suggest } from './suggest.js';
import { isLoopback } from './values.js';

export interface ConfigProblem {
  readonly path: readonly PropertyKey[];
  readonly message: string;
}

/** Spellings that no request's name can have. A denial written so would silently deny nothing. */
const NEVER_MATCHES: readonly (readonly [RegExp, string])[] = [
  [/^(?!(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) )\S+ /i, 'starts with no HTTP method'],
  [/(^| )[^/* ][^ ]*\/[^ ]*$/, 'write the path alone, from its first slash'],
  [/\?/, 'a query is never matched: write the path alone'],
  [/\/[{<]/, 'write :name for one segment of the path'],
  [/,/, 'write each pattern as an item of its own'],
  [/%[\da-f]{2}|\/\/|\\/i, 'write the path decoded, with single forward slashes'],
];

/** The problems that only show between keys. */
export function* crossCheck(config: Config): Generator<ConfigProblem> {
  if (!isLoopback(config.admin.listen.host) && config.admin.token === undefined) {
    yield { path: ['admin', 'listen'], message: 'is off loopback, so set admin.token too' };
  }
  if (config.limits.memory < BODIES_IN_MEMORY * config.limits.body) {
    const message = `must be at least ${BODIES_IN_MEMORY} times limits.body: raise it, or lower that`;
    yield { path: ['limits', 'memory'], message };
  }
  yield* checkPools(config);
  yield* checkClients(config);
  yield* checkDenials(config);
}

function* checkPools({ pools, clients }: Config): Generator<ConfigProblem> {
  if (Object.keys(pools).length === 0) yield { path: ['pools'], message: 'add at least one pool' };
  const taken = new Set<string>();
  const places = new Set<string>();
  for (const [poolName, pool] of Object.entries(pools)) {
    const names = pool.nodes.map((node) => node.name);
    if (names.length === 0 && !pool.discover) {
      const message = 'list at least one node, or set discover';
      yield { path: ['pools', poolName, 'nodes'], message };
    }
    for (const [index, name] of names.entries()) {
      const path = ['pools', poolName, 'nodes', index, 'name'];
      if (taken.has(name)) yield { path, message: `another node is named "${name}": rename one` };
      taken.add(name);
    }
    const { writers = {}, wallets = {} } = pool as typeof pool & { wallets?: object };
    for (const [key, named] of Object.entries({ writers, wallets })) {
      for (const name of Object.values(named).flat() as string[]) {
        if (names.includes(name) || pool.discover) continue;
        const message = `"${name}" is no node of this pool. ${suggest(name, names)}`;
        yield { path: ['pools', poolName, key], message };
      }
    }
    if (Object.keys(wallets).length > 0 && !clients) {
      const message = 'would let any caller spend their coins, so set clients too';
      yield { path: ['pools', poolName, 'wallets'], message };
    }
    const place = `${pool.host ?? ''}${mountOf(poolName, pool, Object.keys(pools).length)}`;
    if (places.has(place)) {
      yield { path: ['pools', poolName], message: `another pool is served at ${place}` };
    }
    places.add(place);
  }
}

function* checkClients({ clients = [], pools, tls, cluster }: Config): Generator<ConfigProblem> {
  for (const [index, client] of clients.entries()) {
    const earlier = clients.slice(0, index);
    for (const key of ['name', 'key'] as const) {
      if (client[key] !== undefined && earlier.some((other) => other[key] === client[key])) {
        yield { path: ['clients', index, key], message: `another client has the same ${key}` };
      }
    }
    if (client.certificate !== undefined && tls?.clientCa === undefined) {
      yield { path: ['clients', index, 'certificate'], message: 'needs tls.clientCa to be set' };
    }
    if (cluster && (client.rateLimit?.per ?? 0) % 1000 !== 0) {
      const message = 'must be whole seconds, since the limit is shared through cluster.url';
      yield { path: ['clients', index, 'rateLimit', 'per'], message };
    }
    for (const pool of client.pools ?? []) {
      if (Object.hasOwn(pools, pool)) continue;
      const message = `"${pool}" is no pool. ${suggest(pool, Object.keys(pools))}`;
      yield { path: ['clients', index, 'pools'], message };
    }
  }
}

function* checkDenials({ clients = [], pools }: Config): Generator<ConfigProblem> {
  const ofClients = clients.flatMap(({ deny }, client) =>
    deny.map(({ text }, index) => ({ text, path: ['clients', client, 'deny', index] })),
  );
  const ofPools = Object.entries(pools).flatMap(([name, { routes }]) =>
    routes.flatMap(({ kind, match: { text } }, index) =>
      kind === 'deny' ? { text, path: ['pools', name, 'routes', index, 'match'] } : [],
    ),
  );
  for (const { text, path } of [...ofClients, ...ofPools]) {
    const advice = NEVER_MATCHES.find(([spelling]) => spelling.test(text))?.[1];
    if (advice) yield { path, message: `would deny nothing: ${advice}` };
  }
}
