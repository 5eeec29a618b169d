import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { BACKENDS } from '../../neural/backend-names.js';
import { wholeNumber } from '../options.js';

/** Settings that every neural forecaster takes. */
export const trainingOptions = z.object({
  backend: z.enum(BACKENDS).default('wasm'),
  threads: wholeNumber(1, 256).default(availableParallelism()),
  niceness: wholeNumber(0, 19).default(0),
  epochs: wholeNumber(1, 100_000).default(500),
  epochSize: wholeNumber(32, 1e9).default(1024),
  learningRate: z.coerce.number().positive().max(1).default(0.005),
  patience: wholeNumber(1, 10_000).default(3),
  calendar: z.boolean().default(true),
  adaptive: z.boolean().default(true),
});

export type TrainingSettings = z.output<typeof trainingOptions>;
