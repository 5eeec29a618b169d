import { z } from 'zod';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { FleetEvent } from '../../src/events.js';
import type { LoadSample } from '../../src/health/module.js';
import { unpackSamples } from '../../src/health/packed-samples.js';
import type { EventQuery } from '../../src/store/event-search.js';
import { ROLLUP_MS } from '../../src/store/schema.js';
import { OPERATION_KINDS } from '../event-levels.js';
import { AdminError, type AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';
import { findNode } from './operations.js';
import { pageSize, parseQuery } from './query.js';

const GROUPS = {
  all: {},
  // Any caller can cause denials, and bury the rest under them.
  fleet: { exceptKinds: ['denial'] },
  problems: { exceptKinds: [...OPERATION_KINDS, 'denial'] },
  operations: { kinds: OPERATION_KINDS },
  anomalies: { kinds: ['anomaly'] },
  integrity: {
    kinds: [
      'disagreement',
      'quarantined',
      'write-lost',
      'write-found',
      'writes-dropped',
      'reorg',
      'rollback',
      'abandoned',
    ],
  },
  denials: { kinds: ['denial'] },
} satisfies Record<string, Partial<EventQuery>>;
export type EventGroup = keyof typeof GROUPS;

export interface EventPage {
  /** Newest first. */
  readonly events: readonly FleetEvent[];
  /** Give it as `before` for the next page. Null on the last. */
  readonly next: number | null;
}

const MINUTE = 60_000;
const SPANS = {
  '5m': 5 * MINUTE,
  '1h': 60 * MINUTE,
  '24h': 1440 * MINUTE,
  '7d': 10_080 * MINUTE,
  '35d': 50_400 * MINUTE,
};
export type Span = keyof typeof SPANS;

export interface LoadHistory {
  /** Unix milliseconds. */
  readonly from: number;
  readonly stepMs: number;
  /** Oldest first. Times without samples are missing. */
  readonly points: readonly (readonly [
    at: number,
    cpu: number,
    memory: number,
    residual: number,
  ])[];
}

export type RecentLoad = Readonly<
  Record<string, readonly (readonly [at: number, residual: number])[]>
>;

const SPARKLINE_SAMPLES = 60;
const rounded = (fraction: number): number => Math.round(fraction * 1000) / 1000;
const keysOf = <Key extends string>(table: Record<Key, unknown>): Key[] =>
  Object.keys(table) as Key[];

/** What has been stored: the timeline, and each node's load. */
export function historyRoutes(host: AdminHost): AdminRoute[] {
  return [
    {
      method: 'GET',
      path: '/api/events',
      answer: async (_, query) => jsonAnswer(200, await eventPage(host, query)),
    },
    {
      method: 'GET',
      path: '/api/nodes/:node/load',
      async answer({ node = '' }, query) {
        const { span } = parseQuery(query, { span: z.enum(keysOf(SPANS)).default('1h') });
        return jsonAnswer(200, await loadHistory(host, findNode(host, node).node.name, span));
      },
    },
    { method: 'GET', path: '/api/recent-load', answer: () => jsonAnswer(200, recentLoad(host)) },
  ];
}

async function eventPage({ store }: AdminHost, query: URLSearchParams): Promise<EventPage> {
  const { group, limit, ...rest } = parseQuery(query, {
    group: z.enum(keysOf(GROUPS)).default('all'),
    pool: z.string().optional(),
    node: z.string().optional(),
    text: z.string().optional(),
    before: z.coerce.number().int().optional(),
    limit: pageSize,
  });
  const found = await store.searchEvents({ ...GROUPS[group], ...rest, limit: limit + 1 });
  if (!found) throw new AdminError(503, store.problem ?? 'The stored history cannot be read');
  const events = found.slice(0, limit).map(({ event }) => event);
  return { events, next: found.length > limit ? (found[limit - 1]?.id ?? null) : null };
}

async function loadHistory(host: AdminHost, node: string, span: Span): Promise<LoadHistory> {
  const { store, health, clock } = host;
  const from = clock.wall() - SPANS[span];
  const stepMs = SPANS[span] > SPANS['1h'] ? ROLLUP_MS : 1000;
  const count = SPANS[span] / stepMs;
  let samples: readonly Omit<LoadSample, 'type'>[];
  if (span === '5m') samples = health.history(node);
  else if (stepMs === ROLLUP_MS) samples = (await store.call('rollups', node, count)) ?? [];
  else samples = unpackSamples((await store.call('samples', node, count)) ?? new Float64Array());
  const points = samples
    .filter(({ at }) => at >= from)
    .map(
      ({ at, cpu, memory, residual }) =>
        [at, rounded(cpu), rounded(memory), rounded(residual)] as const,
    );
  return { from, stepMs, points };
}

function recentLoad({ pools, health }: AdminHost): RecentLoad {
  const pointsOf = (name: string): RecentLoad[string] =>
    health
      .history(name)
      .slice(-SPARKLINE_SAMPLES)
      .map(({ at, residual }) => [at, rounded(residual)]);
  const nodes = pools.flatMap(({ fleet }) => fleet.nodes);
  return Object.fromEntries(nodes.map(({ name }) => [name, pointsOf(name)]));
}
