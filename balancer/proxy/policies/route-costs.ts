import { LRUCache } from 'lru-cache';
import type { Call } from '../../../src/chains/call.js';
import type { Measurement, RouteCost } from './policy.js';

const MAX_ROUTES = 2000;
const SOONEST_HEDGE_MS = 25;

class LearntCost implements RouteCost {
  ms = 10;
  /** Until the route is known, a query of a second or two must not be doubled. */
  hedgeAfter = 2500;
  private samples = 0;
  private mean = 0;

  learn({ elapsed, crowd, node }: Measurement): void {
    const alone = elapsed / Math.max(1, crowd / node.cores);
    const rate = Math.max(0.02, 1 / ++this.samples);
    // Troubled nodes only ever add time, so the cost follows the quick answers.
    this.ms += rate * (Math.min(alone, this.samples > 5 ? 2 * this.ms : Infinity) - this.ms);
    this.mean += rate * (elapsed - this.mean);
    this.hedgeAfter = Math.ceil(Math.max(SOONEST_HEDGE_MS, 3 * this.mean));
  }
}

/** Learns what each route costs. */
export class RouteCosts {
  private readonly costs = new LRUCache<string, LearntCost>({
    max: MAX_ROUTES,
    memoMethod: () => new LearntCost(),
  });

  of(call: Call): RouteCost {
    const key = call.costKey ?? call.route;
    return this.costs.get(key) ?? this.costs.memo(key);
  }

  learn(measurement: Measurement): void {
    const { cost, result } = measurement;
    if (result === 'answered' && cost instanceof LearntCost) cost.learn(measurement);
  }
}
