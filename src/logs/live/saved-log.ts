import { z } from 'zod';
import { parseJson } from '../../parse-json.js';
import { backgroundFromFormat1, logModel } from '../detection/model.js';
import { savedJournal } from './journal.js';

const modelScope = z.object({ series: z.int(), version: z.string().optional() });
const contents = z.object({
  scope: modelScope,
  model: logModel,
  journal: savedJournal,
  learntFrom: z.int(),
});
const format1 = z
  .looseObject({
    format: z.literal(1),
    edition: modelScope,
    model: backgroundFromFormat1,
    journal: backgroundFromFormat1,
  })
  .transform(({ edition, ...rest }): unknown => ({ ...rest, scope: edition }));
const anyFormat = z.union([contents.extend({ format: z.literal(2) }), format1.pipe(contents)]);

/** What the balancer keeps of one log across restarts. */
export type SavedLog = z.infer<typeof contents>;

/** What a model is true of: one agent's template ids, and one version of the node. */
export type ModelScope = z.infer<typeof modelScope>;

export const sameScope = (a: ModelScope, b: ModelScope): boolean =>
  a.series === b.series && (a.version ?? b.version) === (b.version ?? a.version);

export const encodeSavedLog = (saved: SavedLog): Uint8Array =>
  Buffer.from(JSON.stringify({ format: 2, ...saved }));

export const decodeSavedLog = (bytes: Uint8Array | undefined): SavedLog | undefined =>
  parseJson(anyFormat, new TextDecoder().decode(bytes));
