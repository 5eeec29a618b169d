import type { z } from 'zod';
import { useBackend } from '../../neural/backend.js';
import type { ForecastModel, ModelOptions, Series } from '../model.js';
import { readOptions } from '../options.js';
import {
  NetworkForecaster,
  parseTrainedNetwork,
  type BuildNetwork,
  type TrainedNetwork,
} from './network-forecaster.js';
import type { TrainingSettings } from './options.js';
import { Trainer, type NeuralFitSettings } from './trainer.js';

export interface NeuralMethod<Options extends TrainingSettings> {
  /** The folder whose `worker.ts` trains this method's network. */
  readonly name: string;
  readonly network: BuildNetwork;
  readonly options: z.ZodType<Options>;
  fit(trainer: Trainer, options: Options): Promise<TrainedNetwork>;
}

export interface NeuralModel extends ForecastModel {
  readonly name: string;
  readonly network: BuildNetwork;
  checkOptions(options: ModelOptions): void;
  fit(training: Series, settings: NeuralFitSettings): Promise<NetworkForecaster>;
  load(saved: Uint8Array): Promise<NetworkForecaster>;
}

/** Trains on worker threads. Forecasts are made on the caller's thread, always on WASM. */
export function neuralModel<Options extends TrainingSettings>(
  method: NeuralMethod<Options>,
): NeuralModel {
  const open = async (trained: TrainedNetwork): Promise<NetworkForecaster> => {
    await useBackend();
    return new NetworkForecaster(method.network, trained);
  };
  return {
    name: method.name,
    network: method.network,
    checkOptions: (options) => void readOptions(method.options, options),
    async fit(training, settings) {
      const options = readOptions(method.options, settings.options);
      const trainer = new Trainer(method.name, training, settings, options);
      return open(await method.fit(trainer, options).finally(() => trainer.close()));
    },
    load: async (saved) => open(parseTrainedNetwork(saved)),
  };
}
