import { z } from 'zod';
import { ArimaBp } from './arima-bp.js';
import { arimaOptions } from './arima.js';
import { LastValueGuard } from '../last-value-guard.js';
import { learnerModel } from '../learner-model.js';
import type { Learner, LearnerSetting } from '../learner.js';
import { readOptions } from '../options.js';
import { RecurringWork } from '../recurring/recurring-work.js';
import { Scoreboard } from '../scoreboard.js';
import { OutlierFactor } from '../algorithms/outlier-factor.js';

const lofOptions = arimaOptions.extend({ threshold: z.coerce.number().min(0).optional() });

/** From never correcting to always correcting. */
const THRESHOLDS = [Infinity, 1.5, 1.2, 1.05, 1, 0];
const NEIGHBOURS = 10;
const REINDEX_STEPS = 30;

/**
 * ARIMA where its forecast is ordinary for the window, and the corrected value where it is an
 * outlier. The threshold is the one that would have done best over the latest window.
 *
 * Recurring jobs are taken out of the series first and put back into the forecast, as a seasonal
 * adjustment would. What lies between gives way to the last value unless it is doing better.
 */
class LofArimaBp implements Learner {
  recurring: RecurringWork;
  private readonly guard = new LastValueGuard();
  private readonly arimaBp: ArimaBp;
  private readonly thresholds: readonly number[];
  private readonly scoreboard: Scoreboard;
  private outlierFactor?: OutlierFactor;
  private seen = 0;
  private reindexAt = 0;

  constructor(
    options: z.output<typeof lofOptions>,
    private readonly setting: LearnerSetting,
  ) {
    this.recurring = new RecurringWork(setting.stepMs);
    this.arimaBp = new ArimaBp(options, setting);
    this.thresholds = options.threshold === undefined ? THRESHOLDS : [options.threshold];
    this.scoreboard = new Scoreboard(this.thresholds.length, options.window);
  }

  observe(value: number, at: number): void {
    const adjusted = this.recurring.without(value, at);
    // Bursts are sized as shares of a host. A backtest may be given a series in other units.
    if (value >= 0 && value <= 1) this.recurring.observe(value, at);
    this.arimaBp.observe(adjusted);
    this.scoreboard.observe(adjusted);
    this.guard.observe(adjusted);
    this.seen++;
  }

  forecast(): Float64Array {
    return this.recurring.addTo(this.guard.guard(this.gatedForecast()));
  }

  private gatedForecast(): Float64Array {
    const { arima } = this.arimaBp;
    const plain = arima.forecast();
    const corrected = this.arimaBp.correct(plain);
    if (!this.outlierFactor || this.seen >= this.reindexAt) {
      this.outlierFactor = new OutlierFactor(arima.values, NEIGHBOURS);
      const steps = Math.min(REINDEX_STEPS, this.seen / 3);
      this.reindexAt = this.seen + steps * (0.5 + this.setting.random());
    }
    const { outlierFactor } = this;
    const factors = Array.from(plain, (value) => outlierFactor.of(value));
    const gated = this.thresholds.map((threshold) =>
      factors.map((factor, step) => (factor > threshold ? corrected : plain)[step]!),
    );
    this.scoreboard.enter(gated);
    return Float64Array.from(gated[this.scoreboard.leader]!);
  }
}

export const lofArimaBp = learnerModel((options) => {
  const parsed = readOptions(lofOptions, options);
  return (setting) => new LofArimaBp(parsed, setting);
});
