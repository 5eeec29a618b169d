import { z } from 'zod';
import { MAX_EVENTS } from '../tcn/window.js';

/** Normal events in order. `times` are milliseconds, or NaN in a log without timestamps. */
export interface Sequence {
  readonly templates: number[];
  readonly times: number[];
}

const gaussian = z.object({ mean: z.number(), deviation: z.number().positive() });
const ids = z.array(z.int());

/** What is normal for one log, in template ids alone. */
export const logModel = z.object({
  /** The templates that the network predicts, in the order of their symbols. */
  events: ids.max(MAX_EVENTS),
  /** Templates that may come at any moment, such as requests. */
  chatter: ids,
  /** Templates seen too seldom to say where they belong. */
  rare: ids,
  weights: z.string(),
  /** An event, or a session's end, that is less probable than this is an anomaly. */
  thresholds: z.object({ path: z.number(), end: z.number() }),
  /** By event. */
  successors: z.array(ids.nullable()),
  delays: z
    .object({
      k: z.int().positive(),
      scale: z.number().positive(),
      /** Smaller departures, in milliseconds, are jitter or rounding. */
      slack: z.number(),
      /** The half-width of both intervals, in deviations. */
      width: z.number(),
      error: gaussian,
      /** By event, as is `silence`. Null where there were too few to tell. */
      own: z.array(gaussian.nullable()),
      /** Milliseconds after which the next event is overdue. */
      silence: z.array(z.number().nullable()),
    })
    .optional(),
  /** Present in a model of sessions. */
  counts: z
    .object({
      templates: ids,
      weights: z.array(z.number()),
      normal: z.array(z.array(z.number())).min(1),
      threshold: z.number(),
      /** How many unseen templates a normal session may hold. */
      novelty: z.int(),
    })
    .optional(),
});

export type LogModel = z.infer<typeof logModel>;
export type DelayModel = NonNullable<LogModel['delays']>;
export type CountModel = NonNullable<LogModel['counts']>;
export type Gaussian = z.infer<typeof gaussian>;
