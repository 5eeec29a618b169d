import { z } from 'zod';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { WriteStatus } from '../proxy/writes/tracked-write.js';
import type { AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';
import { choosePools } from './operations.js';
import { parseQuery } from './query.js';

export interface WritesReport {
  /** The balancer's clock, in Unix milliseconds. */
  readonly at: number;
  /** Oldest first. */
  readonly writes: readonly WriteStatus[];
}

export function writeRoutes(host: AdminHost): AdminRoute[] {
  return [
    {
      method: 'GET',
      path: '/api/writes',
      answer: (_, query) => jsonAnswer(200, report(host, query)),
    },
  ];
}

/** `limit` keeps that many of each pool's latest lost writes, and of its oldest pending ones. */
function report(host: AdminHost, query: URLSearchParams): WritesReport {
  const { pool: chosen, limit = Infinity } = parseQuery(query, {
    pool: z.string().optional(),
    limit: z.coerce.number().int().min(1).optional(),
  });
  const all = host.listWrites().filter(({ pool }) => pool === (chosen ?? pool));
  // A pool that has left the config may still have lost writes.
  if (all.length === 0) choosePools(host, chosen);
  const kept = new Set(
    [...new Set(all.map(({ pool }) => pool))].flatMap((pool) => {
      const inState = (state: string): WriteStatus[] =>
        all.filter((write) => write.pool === pool && write.state === state);
      return [...inState('lost').slice(-limit), ...inState('pending').slice(0, limit)];
    }),
  );
  return { at: host.clock.wall(), writes: all.filter((write) => kept.has(write)) };
}
