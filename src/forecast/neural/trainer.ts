import { Piscina } from 'piscina';
import { builtFile } from '../../built-file.js';
import { UserError } from '../../errors.js';
import type { EpochReport } from '../../neural/train.js';
import type { FitSettings, ModelOptions, Series } from '../model.js';
import type { Blueprint } from './blueprint.js';
import type { BuildNetwork, NetworkForecaster, TrainedNetwork } from './network-forecaster.js';
import type { TrainingSettings } from './options.js';
import { splitOrigins } from './split-origins.js';
import type { Schedule, TrainingJob, TrainingOutcome } from './training-job.js';

export interface NeuralFitSettings extends FitSettings {
  readonly signal?: AbortSignal;
}

export interface TrainableNetwork {
  /** Its name in the registry, by which a training thread finds the network. */
  readonly name: string;
  readonly network: BuildNetwork;
  checkOptions(options: ModelOptions): void;
  fit(training: Series, settings: NeuralFitSettings): Promise<NetworkForecaster>;
}

const DEFAULT_BUDGET_MS = 240_000;
const STALLS_BEFORE_STOPPING = 3;
/** Training ends when it stalls, so progress can only be judged against a usual length. */
const USUAL_EPOCHS = 25;

/** Work done, for a summary. A fit that ran out of time says so, as it cannot be repeated. */
export function effort(count: number, unit: string, outOfTime: boolean): string {
  return `${count} ${unit}${count === 1 ? '' : 's'}${outOfTime ? ' (out of time)' : ''}`;
}

/** Trains networks on one series, on worker threads, within one time budget. */
export class Trainer {
  private readonly pool: Piscina<TrainingJob, TrainingOutcome>;
  private readonly started: number;
  private readonly budgetMs: number;

  constructor(
    private readonly model: string,
    readonly series: Series,
    readonly settings: NeuralFitSettings,
    readonly options: TrainingSettings,
  ) {
    this.started = performance.now();
    this.budgetMs = settings.budgetMs ?? DEFAULT_BUDGET_MS;
    this.pool = new Piscina({
      filename: builtFile('src/forecast/neural/training-thread.js'),
      minThreads: 0,
      maxThreads: options.threads,
      idleTimeout: 60_000,
      niceIncrement: options.niceness,
    });
  }

  /** Milliseconds until this share of the budget is spent. */
  timeLeft(share = 1): number {
    return this.started + share * this.budgetMs - performance.now();
  }

  async run(
    blueprint: Blueprint,
    changes: Schedule = {},
    hopelessAbove?: readonly number[],
  ): Promise<TrainingOutcome> {
    const { model, series, settings, options } = this;
    // Refuses too short a series before a thread is started for it.
    splitOrigins(series.target.length, blueprint);
    const patience = options.adaptive ? options.patience : Infinity;
    const schedule: Schedule = {
      seed: settings.seed,
      batchSize: 32,
      averageWeights: true,
      maxEpochs: options.epochs,
      examplesPerEpoch: options.epochSize,
      learningRate: options.learningRate,
      decayPatience: patience,
      stopPatience: STALLS_BEFORE_STOPPING * patience,
      budgetMs: this.timeLeft(),
      ...changes,
    };
    const { period, signal } = settings;
    const { backend } = options;
    const job = { model, series, blueprint, schedule, backend, period, hopelessAbove };
    return this.pool.run(job, { signal }).catch((error: unknown) => {
      // An error loses its class on the way from another thread.
      if (error instanceof Error && error.stack?.startsWith(`${UserError.name}:`)) {
        throw new UserError(error.message);
      }
      throw error;
    });
  }

  /** Trains the network that is kept. `done` is the share of the whole fit already behind. */
  async finish(blueprint: Blueprint, description: string, done = 0): Promise<TrainedNetwork> {
    this.pool.on('message', ({ epoch }: EpochReport) => {
      const share = Math.max(epoch / this.options.epochs, 1 - Math.exp(-epoch / USUAL_EPOCHS));
      this.settings.onProgress?.(done + (1 - done) * share, `epoch ${epoch}`);
    });
    const { weights, losses, stoppedBy, quality, mae } = await this.run(blueprint);
    this.pool.removeAllListeners('message');
    this.settings.onProgress?.(1);
    const epochs = effort(losses.length, 'epoch', stoppedBy === 'budget');
    const summary = `${description}, ${epochs}, validation Q ${quality.toFixed(3)}`;
    return { blueprint, weights, expectedError: mae, summary };
  }

  close(): Promise<void> {
    return this.pool.destroy();
  }
}
