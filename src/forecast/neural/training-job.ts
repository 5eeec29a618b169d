import { parentPort } from 'node:worker_threads';
import type { Backend } from '../../neural/backend-names.js';
import { useBackend } from '../../neural/backend.js';
import { meanSquaredError } from '../../neural/layers.js';
import { Parameters } from '../../neural/parameters.js';
import { train, type TrainingOptions, type TrainingResult } from '../../neural/train.js';
import type { Series } from '../model.js';
import { measureErrors, naiveForecasts, qualityOf, type Errors } from '../score.js';
import type { Blueprint } from './blueprint.js';
import { forecastWith, type BuildNetwork } from './network-forecaster.js';
import { splitOrigins } from './split-origins.js';
import { Windows } from './windows.js';

export type Schedule = Omit<TrainingOptions, 'clock' | 'onEpoch' | 'abandon'>;

export interface TrainingJob {
  readonly model: string;
  readonly series: Series;
  readonly blueprint: Blueprint;
  readonly schedule: Schedule;
  readonly backend: Backend;
  readonly period?: number;
  /** For each epoch, the validation loss above which the run is hopeless. */
  readonly hopelessAbove?: readonly number[];
}

export interface TrainingOutcome extends TrainingResult {
  readonly weights: Float32Array;
  /** Q and mean absolute error on the validation data. */
  readonly quality: number;
  readonly mae: number;
}

/** Trains one network. On a worker thread, it posts an `EpochReport` after each epoch. */
export async function runTrainingJob(
  build: BuildNetwork,
  { series, blueprint, schedule, backend, period, hopelessAbove }: TrainingJob,
): Promise<TrainingOutcome> {
  await useBackend(backend);
  const parameters = new Parameters(schedule.seed ?? 1);
  try {
    const network = build(parameters, blueprint);
    const windows = new Windows(blueprint, series);
    const { training, validation } = splitOrigins(series.target.length, blueprint);
    const validationErrors = (): Errors =>
      measureErrors(series.target, validation, forecastWith(network, windows, validation));
    const result = train(
      {
        parameters,
        examples: training.length,
        loss(batch) {
          const origins = Array.from(batch, (i) => training[i]!);
          return meanSquaredError(network(windows.inputs(origins)), windows.targets(origins));
        },
        validate: () => validationErrors().mse,
      },
      {
        ...schedule,
        onEpoch: (report) => parentPort?.postMessage(report),
        abandon: ({ epoch, bestLoss }) => bestLoss > (hopelessAbove?.[epoch - 1] ?? Infinity),
      },
    );
    const naive = naiveForecasts(series.target, validation, blueprint.horizon, period);
    const errors = validationErrors();
    const quality = qualityOf(errors, measureErrors(series.target, validation, naive));
    return { ...result, quality, mae: errors.mae, weights: parameters.read() };
  } finally {
    parameters.dispose();
  }
}
