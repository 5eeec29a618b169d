import { readFile } from 'node:fs/promises';
import { builtFile } from '../../src/built-file.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { Balancer } from '../balancer.js';
import type { AdminRoute } from './admin-route.js';
import type { Traffic } from './metrics/traffic.js';
import { statusOf, type Status } from './status.js';

/** Counts since the balancer started. */
export interface PoolCounts {
  readonly requests: number;
  readonly failures: number;
  /** Requests in each bucket of `BOUNDS_MS`. */
  readonly durations: readonly number[];
}

/** What the dashboard asks for each second. */
export interface Live extends Status {
  /** Unix milliseconds, on the same clock as events and samples. */
  readonly at: number;
  readonly traffic: Readonly<Record<string, PoolCounts>>;
}

export type LoadPoint = readonly [at: number, residual: number];

/** Each node's latest residual loads, oldest first. */
export type RecentLoad = Readonly<Record<string, readonly LoadPoint[]>>;

const CHARTED_SAMPLES = 60;

const FILES = [
  ['/', 'index.html', 'text/html'],
  ['/assets/main.js', 'main.js', 'text/javascript'],
  ['/assets/style.css', 'style.css', 'text/css'],
  ['/assets/icon.svg', 'icon.svg', 'image/svg+xml'],
] as const;

/** The page is open to all, since it holds no data. It asks for that with the admin token. */
export function dashboardRoutes(balancer: Balancer, traffic: Traffic): AdminRoute[] {
  return [
    ...FILES.map(([path, file, type]): AdminRoute => ({
      method: 'GET',
      path,
      isOpen: true,
      answer: async () => ({
        status: 200,
        headers: ['content-type', `${type}; charset=utf-8`],
        body: await readFile(builtFile(`balancer/admin/dashboard/${file}`)),
      }),
    })),
    {
      method: 'GET',
      path: '/api/live',
      answer: () => jsonAnswer(200, live(balancer, traffic)),
    },
    {
      method: 'GET',
      path: '/api/recent-load',
      answer: () => jsonAnswer(200, recentLoad(balancer)),
    },
  ];
}

function live(balancer: Balancer, traffic: Traffic): Live {
  const pools = balancer.fleets.map(({ name }): [string, PoolCounts] => {
    const { requests, failures, durations } = traffic.pool(name);
    return [name, { requests, failures, durations: durations.counts }];
  });
  return { ...statusOf(balancer), at: balancer.clock.wall(), traffic: Object.fromEntries(pools) };
}

function recentLoad({ fleets, health }: Balancer): RecentLoad {
  const pointsOf = (name: string): LoadPoint[] =>
    health
      .history(name)
      .slice(-CHARTED_SAMPLES)
      .map(({ at, residual }) => [at, Math.round(residual * 1000) / 1000]);
  const nodes = fleets.flatMap((fleet) => fleet.nodes);
  return Object.fromEntries(nodes.map(({ name }) => [name, pointsOf(name)]));
}
