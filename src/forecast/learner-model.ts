import { seededRandom } from '../random.js';
import type { LearnerKind } from './learner.js';
import { learnerModule } from './learner-module.js';
import type { Model } from './model.js';

/** Forecasts made before the first scored one, as a running balancer would have made them. */
export const REHEARSAL_STEPS = 600;

/** Makes a learner into a model. A backtest replays the series through it, one value at a time. */
export function learnerModel(kind: LearnerKind): Model {
  return {
    createModule: learnerModule(kind),
    fit(_training, { horizon, seed, options, onProgress }) {
      const createLearner = kind(options);
      return {
        forecast({ target, times, stepMs }, origins) {
          const learner = createLearner({ horizon, stepMs, random: seededRandom(seed) });
          const forecasts: Float64Array[] = [];
          for (let origin = 1; forecasts.length < origins.length; origin++) {
            learner.observe(target[origin - 1]!, times[origin - 1]!);
            if (origin < origins[0]! - REHEARSAL_STEPS) continue;
            const forecast = learner.forecast();
            if (origin === origins[forecasts.length]) forecasts.push(forecast);
            if (origin % 256 === 0) onProgress?.(forecasts.length / origins.length);
          }
          return forecasts;
        },
      };
    },
  };
}
