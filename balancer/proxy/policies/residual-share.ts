import type { Random } from '../../../src/random.js';
import type { Candidate, Policy } from './policy.js';

const WITHOUT_AGENT = 0.5;
const LEAST_WEIGHT = 0.001;

/** The highest nodes share reads by their forecast residual-load ratio. */
export function residualShare(random: Random): Policy {
  return {
    highestOnly: true,
    pick(candidates, _, now) {
      // In a race of exponential delays, each runner wins in proportion to its rate.
      const [chosen] = candidates
        .map((it) => [it, -Math.log(1 - random()) / weightOf(it, now)] as const)
        .reduce((first, other) => (other[1] < first[1] ? other : first));
      return { chosen, avoided: [] };
    },
    hasSpare: () => false,
  };
}

function weightOf({ node, breaker }: Candidate, now: number): number {
  const { forecast, penalty } = node.health.signals;
  const residual = forecast[0] ?? WITHOUT_AGENT;
  return Math.max(LEAST_WEIGHT, residual * (1 - penalty) * breaker.share(now));
}
