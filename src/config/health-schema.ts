import { z } from 'zod';
import { parseDuration } from '../duration.js';
import { FORECASTER_OPTIONS } from '../forecast/flags.js';
import { DEFAULT_FORECASTER } from '../forecast/model.js';
import { MODEL_NAMES } from '../forecast/registry.js';
import { DETECTORS, isModulePath, NO_FORECASTER } from '../health/registry.js';
import { suggest } from './suggest.js';

function moduleName(role: string, names: string[]): z.ZodString {
  return z.string().refine((name) => isModulePath(name) || names.includes(name), {
    error: ({ input }) =>
      `there is no ${role} "${String(input)}". ${suggest(String(input), names)} ` +
      'Your own module is named by its path, such as ./my-module.js',
  });
}

function durationOfAtLeast(
  least: string,
  fallback: string,
): z.ZodPrefault<z.ZodType<number, string>> {
  const error = `expected a duration of at least ${least}, such as ${fallback}`;
  return z
    .string({ error })
    .transform((text) => parseDuration(text) ?? -1)
    .refine((ms) => ms >= (parseDuration(least) ?? 0), { error })
    .prefault(fallback);
}

const fraction = z.number().min(0).max(1);

export const healthSchema = z
  .strictObject({
    forecaster: moduleName('forecaster', [...MODEL_NAMES, NO_FORECASTER])
      .default(DEFAULT_FORECASTER)
      .describe('The model that forecasts residual load: a name, `none`, or a path.'),
    detectors: z
      .array(moduleName('detector', Object.keys(DETECTORS)))
      .default([])
      .describe('Modules that take traffic from sick nodes: `tcn-log`, or paths.'),
    options: z
      .record(z.string(), z.record(z.string(), z.unknown()))
      .default({})
      .describe("Each module's own settings, under its name or path."),
    timeout: durationOfAtLeast('100ms', '10s').describe(
      'How long one call into a module may take before the module is set aside.',
    ),
    weights: z
      .strictObject({
        cpu: fraction.describe('The weight of spare CPU.'),
        memory: fraction.describe('The weight of spare memory. The two sum to 1.'),
      })
      .refine(({ cpu, memory }) => Math.abs(cpu + memory - 1) < 1e-9, 'the weights must sum to 1')
      .optional()
      .describe("Recomputes residual load for every node, overriding the agents' own weights."),
    retention: z
      .strictObject({
        samples: durationOfAtLeast('10m', '24h').describe('How long one-second samples are kept.'),
        rollups: durationOfAtLeast('1h', '35d').describe('How long five-minute means are kept.'),
        events: durationOfAtLeast('1h', '90d').describe('How long the timeline is kept.'),
      })
      .prefault({})
      .describe('How long history is kept.'),
  })
  .superRefine(({ options }, context) => {
    const names = [...MODEL_NAMES, ...Object.keys(DETECTORS)];
    for (const name of Object.keys(options)) {
      if (isModulePath(name) || names.includes(name)) continue;
      const message = `there is no module "${name}". ${suggest(name, names)}`;
      context.addIssue({ code: 'custom', path: ['options', name], message });
    }
    for (const name of MODEL_NAMES) {
      for (const key of Object.keys(options[name] ?? {})) {
        if (FORECASTER_OPTIONS.includes(key)) continue;
        const message = `unknown key. ${suggest(key, FORECASTER_OPTIONS)}`;
        context.addIssue({ code: 'custom', path: ['options', name, key], message });
      }
    }
  });

export type HealthConfig = z.output<typeof healthSchema>;
