import { z } from 'zod';
import { DAY_MS } from '../../duration.js';
import { learnerModel } from '../learner-model.js';
import type { Learner, LearnerSetting } from '../learner.js';
import { readOptions, wholeNumber } from '../options.js';
import { SlidingWindow } from '../sliding-window.js';
import { LeastSquares } from '../algorithms/least-squares.js';

// 64 lags reach a job that runs once a minute.
const ridgeOptions = z.object({ lags: wholeNumber(1, 300).default(64) });

const SOLVE_STEPS = 20;
/** While history is replayed, the fit serves only to weigh rows. */
const REPLAY_SOLVE_STEPS = 150;
/** A row's weight fades to a third over this many steps. */
const MEMORY_STEPS = 3000;
const AVERAGE_STEPS = 300;
/** The penalty weighs as much as this many rows. */
const PENALTY_ROWS = 5;
const DAYS_RECALLED = 7;

/**
 * Ridge regression from the latest values to each step ahead. Rows that it fits badly get less
 * weight, which aims it at absolute error and keeps one burst from undoing a regular pattern.
 */
class Ridge implements Learner {
  private readonly window: SlidingWindow;
  /** The running mean, now and as it stood at the origin of the newest complete row. */
  private readonly means: SlidingWindow;
  private readonly regression: LeastSquares;
  private readonly input: Float64Array;
  private readonly output: Float64Array;
  /** Steps in a day, or 0 when the series is too fine to keep days of it. */
  private readonly day: number;
  private seen = 0;
  private mean = 0;
  private rows = 0;
  private typicalError = 0;
  private solvedAt = 0;
  private solveAt = SOLVE_STEPS;

  constructor(
    private readonly lags: number,
    private readonly setting: LearnerSetting,
  ) {
    const { horizon, stepMs } = setting;
    const day = Math.round(DAY_MS / stepMs);
    this.day = stepMs >= 60_000 && day >= horizon ? day : 0;
    this.window = new SlidingWindow(lags + horizon + DAYS_RECALLED * this.day);
    this.means = new SlidingWindow(horizon + 1);
    this.input = new Float64Array(lags + (this.day > 0 ? horizon + 1 : 0));
    this.output = new Float64Array(horizon);
    this.regression = new LeastSquares(this.input.length, horizon);
  }

  observe(value: number): void {
    this.window.push(value);
    this.mean += (value - this.mean) / Math.min(++this.seen, AVERAGE_STEPS);
    this.means.push(this.mean);
    if (this.seen > this.output.length) this.addRow();
    if (this.rows >= this.solvedAt + REPLAY_SOLVE_STEPS) this.solve();
  }

  forecast(): Float64Array {
    if (this.rows >= this.solveAt) this.solve();
    const { values } = this.window;
    const last = this.readInput(values, values.length, this.mean);
    this.regression.predict(this.input, this.output);
    return this.output.map((change) => last + change);
  }

  private solve(): void {
    this.regression.solve(PENALTY_ROWS / Math.min(this.rows, MEMORY_STEPS));
    this.regression.fade(1 - (this.rows - this.solvedAt) / MEMORY_STEPS);
    this.solvedAt = this.rows;
    this.solveAt = this.rows + SOLVE_STEPS * (0.5 + this.setting.random());
  }

  private addRow(): void {
    const { input, output, regression } = this;
    const { values } = this.window;
    const origin = values.length - output.length;
    const last = this.readInput(values, origin, this.means.values[0]!);
    regression.predict(input, output);
    let error = 0;
    for (let step = 0; step < output.length; step++) {
      const change = values[origin + step]! - last;
      error += Math.abs(change - output[step]!);
      output[step] = change;
    }
    this.typicalError += (error - this.typicalError) / Math.min(++this.rows, AVERAGE_STEPS);
    // The floors keep the weight finite on a flat series.
    const floor = Math.max(this.typicalError / 2, 1e-9 * Math.abs(last), 1e-30);
    regression.add(input, output, 1 / Math.max(error, floor));
  }

  /** Fills in the inputs for an origin, as differences from its last value, which it returns. */
  private readInput(values: Float64Array, origin: number, mean: number): number {
    const { input, lags, day } = this;
    const last = values[origin - 1]!;
    input[0] = mean - last;
    for (let lag = 1; lag < lags; lag++) input[lag] = values[Math.max(0, origin - 1 - lag)]! - last;
    if (day === 0) return last;

    // The mean of earlier days, from this time of day to the end of the horizon.
    input.fill(0, lags);
    const days = Math.min(DAYS_RECALLED, Math.floor((origin - 1) / day));
    for (let back = 1; back <= days; back++) {
      const then = origin - 1 - back * day;
      input[lags]! += (values[then]! - last) / days;
      for (let step = 1; lags + step < input.length; step++) {
        input[lags + step]! += (values[then + step]! - values[then]!) / days;
      }
    }
    return last;
  }
}

export const ridge = learnerModel((options) => {
  const { lags } = readOptions(ridgeOptions, options);
  return (setting) => new Ridge(lags, setting);
});
