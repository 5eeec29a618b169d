import { Arima, arimaOptions, type ArimaOptions } from './arima.js';
import { learnerModel } from '../learner-model.js';
import type { Learner, LearnerSetting } from '../learner.js';
import { readOptions } from '../options.js';
import { Perceptron } from '../algorithms/perceptron.js';

const INPUTS = 20;
const HIDDEN_UNITS = 12;
const LEARNING_RATE = 0.002;
/** Training is spread evenly over time, so that no step is slow. */
const EXAMPLES_PER_STEP = 8;
/** Scaled residuals are clipped here, so that a step after a calm spell cannot blow up. */
const INPUT_LIMIT = 4;

/** ARIMA, plus a network that reads its latest residuals and forecasts its coming errors. */
export class ArimaBp implements Learner {
  readonly arima: Arima;
  private readonly network: Perceptron;
  private readonly input = new Float64Array(INPUTS);
  private readonly target: Float64Array;
  private examplesOwed = 0;

  constructor(
    private readonly options: ArimaOptions,
    private readonly setting: LearnerSetting,
  ) {
    this.arima = new Arima(options, setting);
    this.network = new Perceptron(INPUTS, HIDDEN_UNITS, setting.horizon, setting.random);
    this.target = new Float64Array(setting.horizon);
  }

  observe(value: number): void {
    this.arima.observe(value);
    const most = this.options.window * EXAMPLES_PER_STEP;
    this.examplesOwed = Math.min(most, this.examplesOwed + EXAMPLES_PER_STEP);
  }

  forecast(): Float64Array {
    return this.correct(this.arima.forecast());
  }

  /** Adds the expected error to the forecast that ARIMA has just made. */
  correct(plain: Float64Array): Float64Array {
    const { residuals } = this.arima;
    let squares = 0;
    for (let t = 0; t < residuals.length; t++) squares += residuals[t]! ** 2;
    const scale = Math.sqrt(squares / residuals.length);
    if (scale === 0 || residuals.length <= INPUTS + plain.length) return plain;

    this.train(residuals, scale);
    const errors = this.network.predict(this.inputAt(residuals, residuals.length, scale));
    return plain.map((value, step) => value + scale * errors[step]!);
  }

  private train(residuals: Float64Array, scale: number): void {
    const { target } = this;
    const response = this.arima.impulseResponse();
    const origins = residuals.length - INPUTS - target.length;
    // After a restart, the training owed for stored history is made up over the next minute.
    const examples = Math.min(this.examplesOwed, 5 * EXAMPLES_PER_STEP);
    this.examplesOwed -= examples;
    for (let example = 0; example < examples; example++) {
      const origin = INPUTS + 1 + Math.floor(this.setting.random() * origins);
      // The error some steps ahead is the sum of what each residual on the way leaves behind.
      for (let step = 0; step < target.length; step++) {
        let error = 0;
        for (let i = 0; i <= step; i++) error += response[step - i]! * residuals[origin + i]!;
        target[step] = error / scale;
      }
      this.network.train(this.inputAt(residuals, origin, scale), target, LEARNING_RATE);
    }
  }

  private inputAt(residuals: Float64Array, origin: number, scale: number): Float64Array {
    for (let i = 0; i < INPUTS; i++) {
      const scaled = residuals[origin - INPUTS + i]! / scale;
      this.input[i] = Math.max(-INPUT_LIMIT, Math.min(INPUT_LIMIT, scaled));
    }
    return this.input;
  }
}

export const arimaBp = learnerModel((options) => {
  const parsed = readOptions(arimaOptions, options);
  return (setting) => new ArimaBp(parsed, setting);
});
