import type { Random } from '../../../src/random.js';
import type { Candidate, Policy } from './policy.js';

const WITHOUT_AGENT = 0.5;
const LEAST_WEIGHT = 0.001;

/** The highest nodes share reads by their forecast residual-load ratio. */
export function residualShare(random: Random): Policy {
  return {
    highestOnly: true,
    pick(candidates, _, now) {
      let chosen = candidates[0]!;
      let total = 0;
      for (const candidate of candidates) {
        const weight = weightOf(candidate, now);
        total += weight;
        if (random() * total < weight) chosen = candidate;
      }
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
