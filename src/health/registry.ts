import { spawnSync } from 'node:child_process';
import { pathToFileURL } from 'node:url';
import { loadModel, MODEL_NAMES } from '../forecast/registry.js';
import type { CreateHealthModule, ModuleContext } from './module.js';

/** Imports are lazy, so that a detector's dependencies load only on the thread that runs it. */
export const DETECTORS: Record<string, () => Promise<{ default: CreateHealthModule }>> = {
  'tcn-log': () => import('../logs/module.js'),
};

export const NO_FORECASTER = 'none';

export function isModulePath(name: string): boolean {
  return /[/\\]|\.[cm]?[jt]s$/.test(name);
}

/** For a module that runs outside a balancer: it has no history, and what it saves is dropped. */
export const WITHOUT_STORE: Omit<ModuleContext, 'options'> = {
  history: () => [],
  rollups: () => [],
  load: () => undefined,
  save: () => undefined,
};

/** Loads a built-in module by name, or a user's by its absolute path. */
export async function importModule(source: string): Promise<CreateHealthModule> {
  if (MODEL_NAMES.includes(source)) return (await loadModel(source)).createModule;
  const builtIn = DETECTORS[source];
  const file = (await (builtIn?.() ?? importFile(source))) as { default?: unknown };
  if (typeof file.default !== 'function') {
    throw new Error('its default export must be a function that returns the module');
  }
  return file.default as CreateHealthModule;
}

async function importFile(path: string): Promise<unknown> {
  try {
    return await import(pathToFileURL(path).href);
  } catch (error) {
    // A failed import does not say where a syntax error is, but `node --check` does.
    if (error instanceof SyntaxError) {
      error.stack = spawnSync(process.execPath, ['--check', path], { encoding: 'utf8' }).stderr;
    }
    throw error;
  }
}
