import { z } from 'zod';
import { MAX_EVENTS } from '../tcn/window.js';

/** Normal events in order. `times` are milliseconds, or NaN in a log without timestamps. */
export interface Sequence {
  readonly templates: number[];
  readonly times: number[];
}

const gaussian = z.object({ mean: z.number(), deviation: z.number().positive() });
const ids = z.array(z.int());

const pairRow = z.object({ from: z.int(), to: z.int(), count: z.int(), longestMs: z.number() });

/** What is normal for one log, in template ids alone. */
export const logModel = z.object({
  /** The templates that the network predicts, in the order of their symbols. */
  events: ids.max(MAX_EVENTS),
  /** Templates that may come at any moment, such as requests. */
  background: ids,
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
  /** Present in a model of an endless log. */
  stream: z
    .object({
      pairs: z.array(pairRow),
      /** By event: whether it follows at once, after a steady wait, or after a wait of any length. */
      arrivals: z.array(z.enum(['prompt', 'steady', 'random'])),
      /** By event: it is an anomaly where it is less probable than this. */
      thresholds: z.array(z.number()),
      /** By event: how far a normal delay may exceed the network's prediction. */
      delayMargins: z.array(z.number()),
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

/** Format 1 of the model file and of the balancer's state has another name for `background`. */
export const backgroundFromFormat1 = z
  .looseObject({ chatter: ids })
  .transform(({ chatter, ...rest }): unknown => ({ ...rest, background: chatter }));

export type LogModel = z.infer<typeof logModel>;
export type DelayModel = NonNullable<LogModel['delays']>;
export type CountModel = NonNullable<LogModel['counts']>;
export type StreamModel = NonNullable<LogModel['stream']>;
export type PairRow = z.infer<typeof pairRow>;
export type Gaussian = z.infer<typeof gaussian>;
