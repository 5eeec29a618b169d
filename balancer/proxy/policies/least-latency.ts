import type { Random } from '../../../src/random.js';
import { cheapest } from './cheapest.js';
import type { Policy } from './policy.js';
import { Slowness } from './slowness.js';

const JITTER = 0.15;

/** Requests in flight for each core, times recent slowness. It ignores the agents' samples. */
export function leastLatency(random: Random): Policy {
  const slowness = new Slowness();
  return {
    pick: cheapest((quote, node, _, now) => {
      const perCore = (node.load.inFlight + 1) / node.cores;
      quote.present = perCore * slowness.of(node, now) ** 2 * (1 + JITTER * random());
    }, random),
    hasSpare: (node) => node.load.inFlight === 0,
    learn: (measurement, now) => slowness.learn(measurement, now),
  };
}
