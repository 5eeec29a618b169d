/** How much CPU and memory count towards residual load. They sum to 1. */
export interface LoadWeights {
  readonly cpu: number;
  readonly memory: number;
}

export const DEFAULT_WEIGHTS: LoadWeights = { cpu: 0.8, memory: 0.2 };

/** What is left of a host, from 0 to 1, given the used fractions of its CPU and memory. */
export function residualLoad(cpu: number, memory: number, weights = DEFAULT_WEIGHTS): number {
  return weights.cpu * (1 - cpu) + weights.memory * (1 - memory);
}

/** About 80% of CPU with half of memory in use, where queues begin to grow quickly. */
export const LOW_RESIDUAL = 0.25;

export function toFraction(value: number): number {
  return Math.min(1, Math.max(0, value));
}
