import { nodesFor } from '../../src/plan/capacity-plan.js';
import {
  DEMAND_SLOTS,
  forecastHours,
  isTrainingDue,
  NETWORK_HOURS,
  trainNetworks,
  type Networks,
} from '../../src/plan/networks.js';
import { HOUR, ofHour, SLOT_MS, type Slots } from '../../src/plan/slots.js';

/** One hour of a replay. Each figure is the demand of a busiest five minutes. */
export interface ReplayedHour {
  readonly actual: number;
  readonly lastHour: number;
  readonly planned: number;
  /** Who served each of the hours ahead for which the networks compete. */
  readonly forecasters: readonly string[];
}

export interface Sized {
  readonly shortHours: number;
  readonly nodeHours: number;
}

/** Plans each hour between two slots from what came before it, training as a balancer would. */
export async function replay(
  { end, values }: Slots,
  from: number,
  to: number,
): Promise<ReplayedHour[]> {
  const hours: ReplayedHour[] = [];
  let networks: Networks | undefined;
  for (let now = from; now + HOUR <= to; now += HOUR) {
    const past = {
      end: end - (values.length - now) * SLOT_MS,
      values: values.subarray(Math.max(0, now - DEMAND_SLOTS), now),
    };
    if (isTrainingDue(past, networks)) networks = await trainNetworks(past, 'peak');
    const ahead = await forecastHours(past, 'peak', NETWORK_HOURS, networks);
    const [next] = ahead;
    const actual = ofHour(values, now, 'peak');
    if (!next || Number.isNaN(actual)) continue;
    const lastHour = ofHour(values, now - HOUR, 'peak');
    hours.push({
      actual,
      lastHour,
      planned: next.high,
      forecasters: ahead.map(({ forecaster }) => forecaster),
    });
  }
  return hours;
}

/**
 * Sizes a pool whose mean hour needs `poolSize` nodes, by the plan and by the last hour. The rule
 * gets, with hindsight, the least margin at which it spends as many node-hours as the plan did.
 */
export function compare(
  hours: readonly ReplayedHour[],
  poolSize: number,
): { plan: Sized; rule: Sized } {
  const capacity = hours.reduce((sum, { actual }) => sum + actual, 0) / hours.length / poolSize;
  const sizedFor = (demandOf: (hour: ReplayedHour) => number): Sized => {
    const nodes = (hour: ReplayedHour): number => nodesFor(demandOf(hour), capacity);
    return {
      shortHours: hours.filter((hour) => hour.actual > nodes(hour) * capacity).length,
      nodeHours: hours.reduce((sum, hour) => sum + nodes(hour), 0),
    };
  };
  const plan = sizedFor(({ planned }) => planned);
  for (let margin = 1; ; margin *= 1.001) {
    const rule = sizedFor(({ lastHour }) => margin * lastHour);
    if (rule.nodeHours >= plan.nodeHours || margin > 100) return { plan, rule };
  }
}
