import { availableParallelism } from 'node:os';
import { z } from 'zod';
import { duration } from '../../config/values.js';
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

/** Counts are of one-second samples. */
export const liveOptions = z
  .object({
    model: z.string().optional(),
    minSamples: wholeNumber(1, 86_400).default(180),
    maxSamples: wholeNumber(1, 86_400).default(3600),
    driftSamples: wholeNumber(10, 86_400).default(600),
    budget: duration.prefault('10m'),
  })
  .refine(({ minSamples, maxSamples }) => minSamples <= maxSamples, {
    path: ['maxSamples'],
    error: 'must be at least minSamples',
  });

export type LiveOptions = z.output<typeof liveOptions>;

/** Lighter than a backtest's, because each node has a model and requests come first. */
export const LIVE_TRAINING = { threads: 1, niceness: 19, epochs: 30 };
