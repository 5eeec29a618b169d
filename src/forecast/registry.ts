import { UserError } from '../errors.js';
import type { TrainableModel, Model } from './model.js';

/** Imports are lazy, so that TensorFlow.js is loaded only on a thread that needs it. */
const MODELS: Record<string, () => Promise<Model | TrainableModel>> = {
  'last-value': async () => (await import('./models/last-value.js')).lastValue,
  arima: async () => (await import('./models/arima.js')).arima,
  'arima-bp': async () => (await import('./models/arima-bp.js')).arimaBp,
  'lof-arima-bp': async () => (await import('./models/lof-arima-bp.js')).lofArimaBp,
  ridge: async () => (await import('./models/ridge.js')).ridge,
  analogue: async () => (await import('./models/analogue.js')).analogue,
  bilstm: async () => (await import('./models/bilstm.js')).bilstm,
  'bc-lstm': async () => (await import('./models/bc-lstm.js')).bcLstm,
  lstm: async () => (await import('./models/bc-lstm.js')).plainLstm,
  auto: async () => (await import('./models/auto.js')).autoOver(loadModel, MODEL_NAMES),
};

export const MODEL_NAMES = Object.keys(MODELS);

/** Those that learn as they run, and so need no training. */
export const QUICK_MODELS = MODEL_NAMES.filter((name) => !name.endsWith('lstm'));

export async function loadModel(name: string): Promise<Model | TrainableModel> {
  if (!MODEL_NAMES.includes(name)) {
    throw new UserError(`there is no model "${name}". The models are ${MODEL_NAMES.join(', ')}.`);
  }
  return MODELS[name]!();
}

export async function loadTrainableModel(name: string): Promise<TrainableModel> {
  const model = await loadModel(name);
  if ('load' in model) return model;
  throw new UserError(`${name} learns as it runs, so there is nothing to train or save.`);
}
