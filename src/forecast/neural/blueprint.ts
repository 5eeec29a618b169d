import { z } from 'zod';
import { DAY_MS } from '../../duration.js';
import type { Series } from '../model.js';

const size = (max: number): z.ZodNumber => z.number().int().min(1).max(max);

/** Everything about a trained forecaster but its weights. The limits bound a saved file's cost. */
export const blueprintSchema = z.object({
  horizon: size(10_000),
  /** Present when the network predicts means from now to each segment's end. */
  segmentBase: size(10_000).optional(),
  /** The network reads `frames` steps, each of `frameWidth` consecutive values. */
  frames: size(512),
  frameWidth: size(64),
  /** The target comes first. A value is scaled as `(value - centre) / spread`. */
  channels: z
    .array(
      z.object({
        column: z.enum(['target', 'cpu', 'memory']),
        centre: z.number(),
        spread: z.number().positive(),
      }),
    )
    .min(1)
    .max(2),
  /** Periods in milliseconds whose phase is an input, as a sine and a cosine. */
  cycles: z.array(z.number().positive()).max(2),
  /** Outputs are changes from the mean of this many latest values. */
  anchor: size(64),
  layers: z.array(size(256)).min(1).max(2),
  truncation: size(512).optional(),
});

export type Blueprint = z.infer<typeof blueprintSchema>;
export type Channel = Blueprint['channels'][number];

export function inputsOf({ channels, cycles }: Blueprint): number {
  return channels.length + 2 * cycles.length;
}

/** An idle host's column has no spread, and dividing by next to none would magnify its noise. */
function channel(column: Channel['column'], centre: number, spread: number): Channel {
  return { column, centre, spread: Math.max(spread, 1e-3 * Math.abs(centre)) || 1 };
}

/** Maps the training range onto -1 to 1. */
export function minMaxChannel(training: Series): Channel {
  const min = training.target.reduce((a, b) => Math.min(a, b));
  const max = training.target.reduce((a, b) => Math.max(a, b));
  return channel('target', (min + max) / 2, (max - min) / 2);
}

export function standardChannel(column: Channel['column'], values: Float64Array): Channel {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  const variance = values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length;
  return channel(column, mean, Math.sqrt(variance));
}

/** The day and the week, where the series holds `fewest` of them. Fewer would be memorised. */
export function cyclesIn({ target, stepMs }: Series, fewest: number): number[] {
  const spanMs = target.length * stepMs;
  return [DAY_MS, 7 * DAY_MS].filter((ms) => ms > stepMs && spanMs >= fewest * ms);
}
