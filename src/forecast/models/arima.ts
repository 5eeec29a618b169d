import { z } from 'zod';
import { learnerModel } from '../learner-model.js';
import type { Learner, LearnerSetting } from '../learner.js';
import { readOptions, wholeNumber } from '../options.js';
import { SlidingWindow } from '../sliding-window.js';
import { filter, project } from '../algorithms/arima-filter.js';
import { fitArima, orderByBic, RANDOM_WALK, type Order } from '../algorithms/arima-fit.js';

export const arimaOptions = z.object({
  window: wholeNumber(50, 5000).default(300),
  order: z
    .string()
    .regex(/^(bic|[0-5],1,[0-5])$/, 'expected bic, or p,1,q with p and q from 0 to 5')
    .default('1,1,1'),
});
export type ArimaOptions = z.output<typeof arimaOptions>;

/** With fewer values than this, the forecast is the last value. */
const MIN_VALUES = 20;
const REFIT_STEPS = 30;
const REORDER_STEPS = 300;

/** ARIMA over a sliding window. It is filtered at every step, and refitted now and then. */
export class Arima implements Learner {
  private readonly window: SlidingWindow;
  private readonly errors: Float64Array;
  private coefficients = RANDOM_WALK;
  private order: Order;
  private seen = 0;
  private refitAt = MIN_VALUES;
  private reorderAt = Infinity;
  private fittedAt = 0;

  constructor(
    options: ArimaOptions,
    private readonly setting: LearnerSetting,
  ) {
    this.window = new SlidingWindow(options.window);
    this.errors = new Float64Array(options.window);
    const [p = 1, , q = 1] = options.order === 'bic' ? [] : options.order.split(',').map(Number);
    this.order = { p, q };
    if (options.order === 'bic') this.reorderAt = 2 * MIN_VALUES;
  }

  get values(): Float64Array {
    return this.window.values;
  }

  /** The one-step error at each value, as of the latest forecast. */
  get residuals(): Float64Array {
    return this.errors.subarray(0, this.values.length);
  }

  /** How a residual of 1 moves the series, at its own step and at each later one. */
  impulseResponse(): Float64Array {
    const { ar, ma } = this.coefficients;
    return project(ar, [1, ...ma], 0, this.setting.horizon);
  }

  observe(value: number): void {
    this.window.push(value);
    this.seen++;
  }

  forecast(): Float64Array {
    const { values } = this;
    if (this.seen >= this.refitAt) this.refit();
    const { state, variance } = filter(this.coefficients, values, this.errors);
    if (this.levelShifted(variance)) this.refitAt = Math.min(this.refitAt, this.fittedAt + 3);
    return project(this.coefficients.ar, state, values.at(-1)!, this.setting.horizon);
  }

  /** Two large errors on the same side: coefficients from a calm spell would trail far behind. */
  private levelShifted(variance: number): boolean {
    const { residuals } = this;
    return residuals.length >= MIN_VALUES && residuals.at(-1)! * residuals.at(-2)! > 16 * variance;
  }

  private refit(): void {
    const jittered = (steps: number): number => this.seen + steps * (0.5 + this.setting.random());
    if (this.seen >= this.reorderAt) {
      this.order = orderByBic(this.values);
      this.reorderAt = jittered(Math.min(REORDER_STEPS, this.seen));
    }
    this.coefficients = fitArima(this.values, this.order);
    this.fittedAt = this.seen;
    this.refitAt = jittered(Math.min(REFIT_STEPS, this.seen / 3));
  }
}

export const arima = learnerModel((options) => {
  const parsed = readOptions(arimaOptions, options);
  return (setting) => new Arima(parsed, setting);
});
