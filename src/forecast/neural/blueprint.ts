import { z } from 'zod';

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
