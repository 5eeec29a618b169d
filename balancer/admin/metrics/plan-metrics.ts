import type { Metric } from 'prom-client';
import type { PoolPlan } from '../../../src/plan/capacity-plan.js';
import { gauge, type Row } from './collectors.js';

const LEAD_HOURS = [1, 2, 3, 6, 12, 24];

export function planMetrics(plans: readonly PoolPlan[]): Metric[] {
  /** The most that any hour within each lead time calls for, so that nodes can be started early. */
  const byLead = (field: 'nodesNeeded' | 'high'): Row[] =>
    plans.flatMap(({ pool, hours }) =>
      LEAD_HOURS.map((lead): Row => {
        const values = hours.slice(0, lead).flatMap((hour) => hour[field] ?? []);
        return [{ pool, lead: `${lead}h` }, values.length > 0 ? Math.max(...values) : undefined];
      }),
    );
  return [
    gauge(
      'plan_nodes_needed',
      'Nodes that carry the forecast demand from now until the lead time.',
      byLead('nodesNeeded'),
    ),
    gauge(
      'plan_demand_requests_per_second',
      'The demand that the plan sizes for, from now until the lead time.',
      byLead('high'),
    ),
    gauge(
      'node_memory_full_timestamp_seconds',
      'When a node whose memory is rising steadily is expected to reach its limit.',
      plans.flatMap(({ pool, memory }) =>
        memory.map(({ node, fullAt }): Row => [{ pool, node }, fullAt / 1000]),
      ),
    ),
  ];
}
