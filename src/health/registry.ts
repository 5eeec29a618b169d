import { pathToFileURL } from 'node:url';
import type { CreateHealthModule } from './module.js';

/** Imports are lazy, so that a model's dependencies load only on the thread that runs it. */
type Registry = Readonly<Record<string, () => Promise<{ default: CreateHealthModule }>>>;

export const FORECASTERS: Registry = {
  'last-value': () => import('../forecast/last-value/module.js'),
  arima: () => import('../forecast/arima/module.js'),
  'arima-bp': () => import('../forecast/arima-bp/module.js'),
  'lof-arima-bp': () => import('../forecast/lof-arima-bp/module.js'),
  ridge: () => import('../forecast/ridge/module.js'),
  analogue: () => import('../forecast/analogue/module.js'),
  bilstm: () => import('../forecast/bilstm/module.js'),
  'bc-lstm': () => import('../forecast/bc-lstm/module.js'),
  auto: () => import('../forecast/auto/module.js'),
};

export const DETECTORS: Registry = {
  'tcn-log': () => import('../logs/module.js'),
};

export const DEFAULT_FORECASTER = 'lof-arima-bp';
export const NO_FORECASTER = 'none';
/** What a forecast is called when it merely repeats the latest sample. */
export const NAIVE_FORECASTER = 'last-value';

export function isModulePath(name: string): boolean {
  return /[/\\]|\.[cm]?[jt]s$/.test(name);
}

/** Loads a built-in module by name, or a user's by its absolute path. */
export async function importModule(source: string): Promise<CreateHealthModule> {
  const builtIn = FORECASTERS[source] ?? DETECTORS[source];
  const file = (await (builtIn?.() ?? import(pathToFileURL(source).href))) as { default?: unknown };
  if (typeof file.default !== 'function') {
    throw new Error('its default export must be a function that returns the module');
  }
  return file.default as CreateHealthModule;
}
