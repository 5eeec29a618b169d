import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { HealthConfig } from '../../src/config/health-schema.js';
import { UserError } from '../../src/errors.js';
import { isModulePath, NO_FORECASTER } from '../../src/health/registry.js';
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
  const all = [...names].map((name) => {
    const source = isModulePath(name) ? resolve(baseDir, name) : name;
    if (isModulePath(name) && !existsSync(source)) {
      throw new UserError(`The health module ${name} was not found at ${source}.`);
    }
    return { name, source, options: health.options[name] ?? {} };
  });
  return { forecaster: all.find(({ name }) => name === health.forecaster), all };
}
