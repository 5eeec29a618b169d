import type { LearnerKind } from '../learner.js';

export const lastValue: LearnerKind =
  () =>
  ({ horizon }) => {
    let last = 0;
    return {
      observe(value) {
        last = value;
      },
      forecast: () => new Float64Array(horizon).fill(last),
    };
  };
