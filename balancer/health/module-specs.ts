import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { HealthConfig } from '../../src/config/health-schema.js';
import { UserError } from '../../src/errors.js';
import {
  importModule,
  isModulePath,
  NO_FORECASTER,
  WITHOUT_STORE,
} from '../../src/health/registry.js';
import type { ModuleSpec } from './module-messages.js';

export interface ModuleSpecs {
  readonly forecaster: ModuleSpec | undefined;
  /** Every module once, the forecaster included. */
  readonly all: readonly ModuleSpec[];
}

/** The modules that a config asks for. Throws when a module's file is missing. */
export function moduleSpecs(health: HealthConfig, baseDir: string): ModuleSpecs {
  const names = new Set([health.forecaster, ...health.detectors]);
  names.delete(NO_FORECASTER);
  const all = [...names].map((name): ModuleSpec => {
    const source = isModulePath(name) ? resolve(baseDir, name) : name;
    if (isModulePath(name) && !existsSync(source)) {
      throw new UserError(`The health module ${name} was not found at ${source}.`);
    }
    const role = name === health.forecaster ? 'forecaster' : 'detector';
    return { name, role, source, options: health.options[name] ?? {} };
  });
  return { forecaster: all.find(({ name }) => name === health.forecaster), all };
}

/** Throws when a built-in module would refuse its options. A user's own module is not run. */
export async function checkOptions({ all }: ModuleSpecs): Promise<void> {
  for (const { name, options } of all.filter(({ name }) => !isModulePath(name))) {
    const create = await importModule(name);
    const module = await create({ options, ...WITHOUT_STORE });
    await module.close?.();
  }
}
