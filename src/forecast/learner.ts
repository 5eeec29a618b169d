import type { Random } from '../random.js';
import type { ModelOptions } from './model.js';
import type { RecurringWork } from './recurring/recurring-work.js';

/**
 * A model of one series that learns as values arrive. The balancer and the backtest drive the same
 * learner, so a backtest scores what would have been served.
 */
export interface Learner {
  /** Must be cheap: stored history is replayed through it. `at` is Unix milliseconds. */
  observe(value: number, at: number): void;
  /** Called at most once for each value, and only after the first. */
  forecast(): Float64Array;
  /** Where it learns recurring jobs. The balancer replaces this with what longer history shows. */
  recurring?: RecurringWork;
}

export interface LearnerSetting {
  readonly horizon: number;
  readonly stepMs: number;
  readonly random: Random;
}

/** Validates the options once, and then makes a learner for each series. */
export type LearnerKind = (options: ModelOptions) => (setting: LearnerSetting) => Learner;
