import { jsonAnswer } from '../../src/chains/answer.js';
import type { WriteStatus } from '../proxy/tracked-write.js';
import type { AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';

export interface WritesReport {
  /** The balancer's clock, in Unix milliseconds. */
  readonly at: number;
  /** Oldest first in each pool. */
  readonly writes: readonly (WriteStatus & { readonly pool: string })[];
}

export function writeRoutes(host: AdminHost): AdminRoute[] {
  const report = (): WritesReport => ({
    at: host.clock.wall(),
    writes: host.pools.flatMap(({ name: pool, writes }) =>
      writes.list().map((write) => ({ pool, ...write })),
    ),
  });
  return [{ method: 'GET', path: '/api/writes', answer: () => jsonAnswer(200, report()) }];
}
