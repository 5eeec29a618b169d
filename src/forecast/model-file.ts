import { readFile } from 'node:fs/promises';
import writeFileAtomic from 'write-file-atomic';
import { z } from 'zod';
import { UserError } from '../errors.js';
import { parseJson } from '../parse-json.js';
import type { FittedModel } from './model.js';

const FORMAT = 'chainvane-forecaster-1';

const fileSchema = z.object({
  format: z.literal(FORMAT),
  name: z.string(),
  stepMs: z.number().positive(),
  horizon: z.int().positive(),
  target: z.string(),
  state: z.base64().transform((text) => Buffer.from(text, 'base64')),
});

/** What a saved model was trained to forecast. */
interface ModelLabel {
  readonly name: string;
  readonly stepMs: number;
  readonly horizon: number;
  /** `residual`, or the name of a column. */
  readonly target: string;
}

export async function writeModelFile(
  path: string,
  { fitted, ...label }: ModelLabel & { fitted: FittedModel },
): Promise<void> {
  const state = Buffer.from(await fitted.save()).toString('base64');
  await writeFileAtomic(path, `${JSON.stringify({ format: FORMAT, ...label, state })}\n`);
}

/** `state` is what the named model's `load` takes. */
export async function readModelFile(path: string): Promise<ModelLabel & { state: Uint8Array }> {
  const file = parseJson(fileSchema, await readFile(path, 'utf8'));
  if (!file) throw new UserError(`${path} is not a whole model file from \`chainvane train\`.`);
  return file;
}
