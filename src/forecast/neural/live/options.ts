import { z } from 'zod';
import { duration } from '../../../config/values.js';
import { wholeNumber } from '../../options.js';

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
