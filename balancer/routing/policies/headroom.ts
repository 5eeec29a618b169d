import type { Random } from '../../../src/random.js';
import type { LoadWeights } from '../../../src/residual-load.js';
import { Capacity } from './capacity.js';
import type { Policy } from './policy.js';
import { Slowness } from './slowness.js';

/** Nodes whose prices are this close share the traffic. */
const JITTER = 0.3;

/**
 * Prices a node by its live work in flight over the capacity that other work is forecast to leave,
 * corrected by how its recent answers compared with that. A load signal alone would herd traffic.
 */
export function headroom(random: Random, weights: LoadWeights): Policy {
  const capacity = new Capacity(weights);
  const slowness = new Slowness();
  return {
    price: (node, cost, now) =>
      ((node.load.work + cost.ms) / capacity.of(node, now)) *
      slowness.of(node, now) *
      (1 + JITTER * random()),
    hasSpare: (node, now) => node.load.inFlight < Math.round(capacity.of(node, now)),
    learn({ node, elapsed, cost, crowd, isComplete }, now) {
      const expected = cost.ms * Math.max(1, crowd / Math.max(1, capacity.of(node, now)));
      slowness.learn(node, elapsed, expected, isComplete, now);
    },
  };
}
