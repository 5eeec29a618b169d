import { learnerModel } from '../learner-model.js';

export const lastValue = learnerModel(() => ({ horizon }) => {
  let last = 0;
  return {
    observe(value) {
      last = value;
    },
    forecast: () => new Float64Array(horizon).fill(last),
  };
});
