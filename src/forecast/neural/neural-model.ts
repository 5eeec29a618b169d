import type { z } from 'zod';
import { useBackend } from '../../neural/backend.js';
import type { TrainableModel, ModelOptions } from '../model.js';
import { readOptions } from '../options.js';
import { neuralModule } from './live/neural-module.js';
import {
  NetworkForecaster,
  parseTrainedNetwork,
  type BuildNetwork,
  type TrainedNetwork,
} from './network-forecaster.js';
import type { TrainingSettings } from './options.js';
import { Trainer, type TrainableNetwork } from './trainer.js';

export interface NeuralMethod<Options extends TrainingSettings> {
  readonly name: string;
  readonly network: BuildNetwork;
  readonly options: z.ZodType<Options>;
  /** Options that differ when it serves a fleet. */
  readonly liveDefaults?: ModelOptions;
  fit(trainer: Trainer, options: Options): Promise<TrainedNetwork>;
}

export type NeuralModel = TrainableNetwork & TrainableModel;

/** Trains on worker threads. Forecasts are made on the caller's thread, always on WASM. */
export function neuralModel<Options extends TrainingSettings>(
  method: NeuralMethod<Options>,
): NeuralModel {
  const open = async (trained: TrainedNetwork): Promise<NetworkForecaster> => {
    await useBackend();
    return new NetworkForecaster(method.network, trained);
  };
  const trainable: TrainableNetwork = {
    name: method.name,
    network: method.network,
    checkOptions: (options) => void readOptions(method.options, options),
    async fit(training, settings) {
      const options = readOptions(method.options, settings.options);
      const trainer = new Trainer(method.name, training, settings, options);
      return open(await method.fit(trainer, options).finally(() => trainer.close()));
    },
  };
  return {
    ...trainable,
    createModule: neuralModule(trainable, method.liveDefaults),
    load: async (saved) => open(parseTrainedNetwork(saved)),
  };
}
