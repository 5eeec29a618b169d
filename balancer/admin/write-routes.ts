import { z } from 'zod';
import { jsonAnswer } from '../../src/chains/answer.js';
import type { WriteStatus } from '../proxy/writes/tracked-write.js';
import type { AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';
import { parseQuery } from './query.js';

export interface WritesReport {
  /** The balancer's clock, in Unix milliseconds. */
  readonly at: number;
  /** Oldest first in each pool. */
  readonly writes: readonly (WriteStatus & { readonly pool: string })[];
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
function report({ clock, pools }: AdminHost, query: URLSearchParams): WritesReport {
  const { pool: chosen, limit = Infinity } = parseQuery(query, {
    pool: z.string().optional(),
    limit: z.coerce.number().int().min(1).optional(),
  });
  const writes = pools
    .filter(({ name }) => name === (chosen ?? name))
    .flatMap(({ name: pool, writes: tracker }) => {
      const all = tracker.list();
      const kept = new Set([
        ...all.filter(({ state }) => state === 'lost').slice(-limit),
        ...all.filter(({ state }) => state === 'pending').slice(0, limit),
      ]);
      return all.filter((write) => kept.has(write)).map((write) => ({ pool, ...write }));
    });
  return { at: clock.wall(), writes };
}
