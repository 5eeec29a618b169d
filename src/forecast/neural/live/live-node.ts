import { FORECAST_STEPS, type LoadSample } from '../../../health/module.js';
import { toFraction } from '../../../residual-load.js';
import { seriesOfSamples } from '../../series.js';
import type { NetworkForecaster } from '../network-forecaster.js';
import type { LiveOptions } from '../options.js';
import { Retrainer } from './retrainer.js';

/** Samples from before a silence this long are no guide to the next seconds. */
const STALE_MS = 60_000;

/** One node's latest samples, and the model that forecasts from them. */
export class LiveNode {
  readonly retrainer: Retrainer;
  version = 0;
  /** What its training is doing, while one is waiting or running. */
  training?: string;
  failure?: string;

  private forecaster?: NetworkForecaster;
  private samples: LoadSample[];
  /** Samples that were read from stored history, and may yet arrive live. */
  private readonly stored: Set<number>;
  private latest?: number[];

  constructor(
    private readonly options: LiveOptions,
    history: LoadSample[],
  ) {
    this.retrainer = new Retrainer(options, history.length);
    this.samples = history;
    this.stored = new Set(history.slice(-60).map(({ at }) => at));
  }

  observe(sample: LoadSample): void {
    if (this.stored.delete(sample.at)) return;
    const last = this.samples.at(-1);
    if (last && sample.at - last.at > STALE_MS) this.samples = [];
    this.samples.push(sample);
    this.samples.splice(0, this.samples.length - this.lookback);
    this.retrainer.observe(sample.residual, this.latest);
    this.latest = undefined;
  }

  forecast(): number[] | undefined {
    if (!this.forecaster || this.samples.length === 0) return undefined;
    if (this.latest) return this.latest;
    const series = seriesOfSamples(this.samples.slice(-this.lookback));
    const [values] = this.forecaster.forecast(series, [series.target.length]);
    return (this.latest = Array.from(values!.subarray(0, FORECAST_STEPS), toFraction));
  }

  serve(forecaster: NetworkForecaster, version: number, learnt: number): void {
    this.dispose();
    this.forecaster = forecaster;
    this.version = version;
    this.latest = undefined;
    this.retrainer.started(learnt, forecaster.trained.expectedError);
  }

  dispose(): void {
    this.forecaster?.dispose();
  }

  private get lookback(): number {
    const blueprint = this.forecaster?.trained.blueprint;
    return blueprint ? blueprint.frames * blueprint.frameWidth : this.options.minSamples;
  }
}
