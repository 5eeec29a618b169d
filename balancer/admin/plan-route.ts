import { z } from 'zod';
import { jsonAnswer } from '../../src/chains/answer.js';
import { PLAN_HOURS, type PoolPlan } from '../../src/plan/capacity-plan.js';
import type { AdminRoute } from './admin-route.js';
import type { AdminHost } from './host.js';
import { choosePools } from './operations.js';
import { parseQuery } from './query.js';

export interface Plans {
  readonly pools: readonly PoolPlan[];
}

/** Each pool's capacity plan. `window` is the length of the quietest window, in hours. */
export function planRoute(host: AdminHost): AdminRoute {
  return {
    method: 'GET',
    path: '/api/plan',
    answer(_, query) {
      const { pool, window } = parseQuery(query, {
        pool: z.string().optional(),
        window: z.coerce.number().int().min(1).max(PLAN_HOURS).default(1),
      });
      const plans: Plans = {
        pools: choosePools(host, pool).map(({ name }) => host.planner.plan(name, window)),
      };
      return jsonAnswer(200, plans);
    },
  };
}
