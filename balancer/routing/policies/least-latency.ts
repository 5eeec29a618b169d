import type { Random } from '../../../src/random.js';
import type { Policy } from './policy.js';
import { Slowness } from './slowness.js';

/** Requests in flight times recent latency. It ignores the agents. */
export function leastLatency(random: Random): Policy {
  const slowness = new Slowness();
  return {
    price: (node, _, now) =>
      (node.load.inFlight + 1) * slowness.of(node, now) * (1 + 0.3 * random()),
    hasSpare: (node) => node.load.inFlight === 0,
    learn({ node, elapsed, cost, isComplete }, now) {
      slowness.learn(node, elapsed, cost.ms, isComplete, now);
    },
  };
}
