import { Scoreboard } from '../../scoreboard.js';
import type { LiveOptions } from '../options.js';

/** A model has drifted at this many times its validation error, plus the margin. */
const DRIFT_FACTOR = 1.5;
/** Half a point of residual load changes no routing, however large the ratio on an idle host. */
const DRIFT_MARGIN = 0.005;
/** A young model is replaced each time there is this much more to learn from. */
const GROWTH = 4;

export type Reason = 'first' | 'more history' | 'drift';

/** Decides when one node's model is due for training. */
export class Retrainer {
  /** Samples since the node's behaviour last changed, and how many the model has seen. */
  private known: number;
  private learnt = 0;
  private expectedError?: number;
  private drifted = false;
  private pause = 0;
  /** The errors since the last check for drift. */
  private span = new Scoreboard(1, Infinity);
  private spanSamples = 0;

  constructor(
    private readonly options: LiveOptions,
    stored: number,
  ) {
    this.known = stored;
  }

  get samples(): number {
    return this.known;
  }

  get due(): Reason | undefined {
    const { minSamples, maxSamples } = this.options;
    if (this.pause > 0 || this.known < minSamples) return undefined;
    if (this.expectedError === undefined) return 'first';
    if (this.drifted) return 'drift';
    const next = Math.min(GROWTH * this.learnt, maxSamples);
    return this.learnt < next && this.known >= next ? 'more history' : undefined;
  }

  /** `forecast` is the one that was being served when `actual` came. */
  observe(actual: number, forecast: readonly number[] | undefined): void {
    this.known++;
    this.pause--;
    if (this.expectedError === undefined) return;
    const { span } = this;
    if (forecast) span.enter([forecast]);
    span.observe(actual);
    if (++this.spanSamples < this.options.driftSamples) return;
    const error = span.errors[0]! / span.weight;
    if (!this.drifted && error > DRIFT_FACTOR * this.expectedError + DRIFT_MARGIN) {
      this.drifted = true;
      // Counting afresh brings further trainings as the new behaviour fills the history.
      this.known = Math.max(this.spanSamples, this.options.minSamples);
    }
    this.startSpan();
  }

  started(learnt: number, expectedError: number): void {
    this.learnt = learnt;
    this.expectedError = expectedError;
    this.drifted = false;
    this.startSpan();
  }

  failed(): void {
    this.pause = this.options.minSamples;
  }

  private startSpan(): void {
    this.span = new Scoreboard(1, Infinity);
    this.spanSamples = 0;
  }
}
