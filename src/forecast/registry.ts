import { UserError } from '../errors.js';
import { flags as arimaFlags } from './arima/flags.js';
import { flags as autoFlags } from './auto/flags.js';
import { flags as bcLstmFlags } from './bc-lstm/flags.js';
import { flags as bilstmFlags } from './bilstm/flags.js';
import { flags as lofFlags } from './lof-arima-bp/flags.js';
import type { ForecastMethod, ForecastModel, ModelFlag } from './model.js';
import { flags as ridgeFlags } from './ridge/flags.js';

interface Entry {
  /** Lazy, so that TensorFlow.js is loaded only for the models that need it. */
  readonly load: () => Promise<{ default: ForecastMethod | ForecastModel }>;
  readonly flags?: readonly ModelFlag[];
}

const MODELS: Record<string, Entry> = {
  'last-value': { load: () => import('./last-value/model.js') },
  arima: { load: () => import('./arima/model.js'), flags: arimaFlags },
  'arima-bp': { load: () => import('./arima-bp/model.js') },
  'lof-arima-bp': { load: () => import('./lof-arima-bp/model.js'), flags: lofFlags },
  ridge: { load: () => import('./ridge/model.js'), flags: ridgeFlags },
  analogue: { load: () => import('./analogue/model.js') },
  bilstm: { load: () => import('./bilstm/model.js'), flags: bilstmFlags },
  'bc-lstm': { load: () => import('./bc-lstm/model.js'), flags: bcLstmFlags },
  lstm: { load: () => import('./lstm/model.js'), flags: bcLstmFlags },
  auto: { load: () => import('./auto/model.js'), flags: autoFlags },
};

export const MODEL_NAMES = Object.keys(MODELS);

/** Those that learn as they run, and so need no training. */
export const QUICK_MODELS = [
  'last-value',
  'arima',
  'arima-bp',
  'lof-arima-bp',
  'ridge',
  'analogue',
  'auto',
];

/** A flag that several models share is listed once. */
export const MODEL_FLAGS = Object.values(MODELS)
  .flatMap(({ flags = [] }) => flags)
  .filter(({ flag }, index, all) => all.findIndex((other) => other.flag === flag) === index);

export async function loadModel(name: string): Promise<ForecastMethod | ForecastModel> {
  if (!MODEL_NAMES.includes(name)) {
    throw new UserError(`there is no model "${name}". The models are ${MODEL_NAMES.join(', ')}.`);
  }
  return (await MODELS[name]!.load()).default;
}
