import { z } from 'zod';
import { jsonAnswer } from '../../src/chains/answer.js';
import { AdminError, type AdminRoute } from './admin-route.js';
import { explain, summarize, type Explanation, type RequestSummary } from './explain.js';
import type { AdminHost } from './host.js';
import { choosePools } from './operations.js';
import { pageSize, parseQuery } from './query.js';
import { REQUEST_FILTERS } from './traffic/request-log.js';

export interface RequestList {
  /** The last to finish comes first. */
  readonly requests: readonly RequestSummary[];
}

export function requestRoutes(host: AdminHost): AdminRoute[] {
  return [
    {
      method: 'GET',
      path: '/api/requests',
      answer: (_, query) => jsonAnswer(200, list(host, query)),
    },
    {
      method: 'GET',
      path: '/api/requests/:id',
      answer: ({ id = '' }) => jsonAnswer(200, find(host, id)),
    },
  ];
}

function list(host: AdminHost, query: URLSearchParams): RequestList {
  const { show, pool, node, limit } = parseQuery(query, {
    show: z.enum(REQUEST_FILTERS).default('all'),
    pool: z.string().optional(),
    node: z.string().optional(),
    limit: pageSize,
  });
  // Requests that matched no pool are listed with any, or they would be seen nowhere.
  const requests = ['', ...choosePools(host, pool).map(({ name }) => name)]
    .flatMap((name) => host.monitor.requestLogs.get(name)?.list(show) ?? [])
    .filter(({ attempts }) => node === undefined || attempts.some((one) => one.node === node))
    .sort((a, b) => b.startedAt + b.ms - (a.startedAt + a.ms))
    .slice(0, limit);
  return { requests: requests.map((trace) => summarize(trace, host.clock)) };
}

function find({ gateway, monitor, clock }: AdminHost, id: string): Explanation {
  const kept = [...monitor.requestLogs.values()].map((log) => log.find(id));
  const trace = gateway.traces.find(id) ?? kept.find(Boolean);
  if (trace) return explain(trace, clock);
  throw new AdminError(
    404,
    "No recent request has this id. Take it from a reply's x-request-id header, and ask the " +
      'balancer that gave it soon, as only its latest requests are kept',
  );
}
