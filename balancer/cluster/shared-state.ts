import { z } from 'zod';
import { parseJson } from '../../src/parse-json.js';
import { savedBlockSchema } from '../consensus/saved-state.js';

const servedSchema = z.object({
  /** Counts the falls. Within one epoch the height only rises. */
  epoch: z.int().nonnegative(),
  block: savedBlockSchema.optional(),
});

const stateSchema = z.object({
  version: z.literal(1),
  /** The store was found empty, and the balancers are still putting back what they know. */
  isRefilling: z.boolean(),
  /** By `pool/ledger`. */
  served: z.record(z.string(), servedSchema),
  /** How often each node was drained or undrained. Odd means drained, and the higher count wins. */
  drains: z.record(z.string(), z.int().nonnegative()),
});

export type Served = z.output<typeof servedSchema>;
/** All that balancers share but rate limits. It is one value, so it is lost whole or not at all. */
export type SharedState = z.output<typeof stateSchema>;

export function parseSharedState(text: string | null): SharedState {
  if (text === null) return { version: 1, isRefilling: true, served: {}, drains: {} };
  const state = parseJson(stateSchema, text);
  if (state) return state;
  throw Object.assign(new Error(), { code: 'UNREADABLE' });
}

export const heightOf = (served: Served | undefined): number => served?.block?.height ?? -1;
