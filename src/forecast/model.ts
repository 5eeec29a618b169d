import type { CreateHealthModule } from '../health/module.js';

export const DEFAULT_FORECASTER = 'lof-arima-bp';
/** What a forecast is called when it merely repeats the latest sample. */
export const NAIVE_FORECASTER = 'last-value';

/** Evenly spaced, finite values in their own units. All arrays have the same length. */
export interface Series {
  /** Unix milliseconds. A long gap is cut out rather than filled, so these may jump. */
  readonly times: Float64Array;
  readonly stepMs: number;
  /** What is forecast. */
  readonly target: Float64Array;
  /** Further inputs, when the source has them. The target may be one of them. */
  readonly cpu?: Float64Array;
  readonly memory?: Float64Array;
}

/** A model's own settings, from its flags or from the config. The model validates them. */
export type ModelOptions = Readonly<Record<string, unknown>>;

export interface FitSettings {
  /** Steps ahead that each forecast covers. */
  readonly horizon: number;
  /**
   * Asks for mean load over segments of `b, b, 2b, 4b, …` steps that add up to the horizon. A model
   * with such a mode repeats each segment's mean over its steps. The others ignore it.
   */
  readonly segmentBase?: number;
  /** Steps in the period of Q's naive forecast. Without one, the naive forecast is the last value. */
  readonly period?: number;
  readonly seed: number;
  /** Time that the fit may take. Each model has its own default. */
  readonly budgetMs?: number;
  readonly options: ModelOptions;
  /** `done` runs from 0 to 1. */
  readonly onProgress?: (done: number, note?: string) => void;
}

export interface Forecaster {
  /**
   * One forecast for each origin, in the target's units. Origin `t` forecasts `target[t]` onwards
   * and may read only values before `t`. Origins ascend, from 1 up to the series' length.
   */
  forecast(series: Series, origins: readonly number[]): Float64Array[] | Promise<Float64Array[]>;
  /** What the fit chose, for people: `layers 24 and 31, 58 epochs`. */
  readonly summary?: string;
  dispose?(): void;
}

export interface FittedModel extends Forecaster {
  /** Everything that `TrainableModel.load` needs, scaling and horizon included. */
  save(): Uint8Array | Promise<Uint8Array>;
}

export interface ForecastMethod {
  /** Learns from `training` alone. Too short a series is a `UserError`. */
  fit(training: Series, settings: FitSettings): Forecaster | Promise<Forecaster>;
}

/** An entry of the registry: it can be backtested on a series, and served for a fleet. */
export interface Model extends ForecastMethod {
  readonly createModule: CreateHealthModule;
}

/** A model whose training takes long enough to be worth saving. */
export interface TrainableModel extends Model {
  fit(training: Series, settings: FitSettings): FittedModel | Promise<FittedModel>;
  load(saved: Uint8Array): FittedModel | Promise<FittedModel>;
}
