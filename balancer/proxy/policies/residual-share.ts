import type { Random } from '../../../src/random.js';
import type { Policy } from './policy.js';

const WITHOUT_AGENT = 0.5;
const LEAST_SHARE = 0.001;

/** The original method: the highest nodes share reads by their forecast residual-load ratio. */
export function residualShare(random: Random): Policy {
  return {
    highestOnly: true,
    // In a race of exponential delays, each runner wins in proportion to its rate.
    price: ({ health }) =>
      -Math.log(1 - random()) / Math.max(LEAST_SHARE, health.forecast[0] ?? WITHOUT_AGENT),
    hasSpare: () => false,
  };
}
