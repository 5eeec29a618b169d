import { readFile, rename, writeFile } from 'node:fs/promises';
import { z } from 'zod';
import { messageOf, UserError } from '../errors.js';
import type { FittedModel, ForecastModel } from './model.js';
import { loadModel } from './registry.js';

const FORMAT = 'chainvane-forecaster-1';

const fileSchema = z.object({
  format: z.literal(FORMAT),
  name: z.string(),
  stepMs: z.number().positive(),
  horizon: z.int().positive(),
  target: z.string(),
  state: z.base64(),
});

/** A trained model, with what it was trained to forecast. */
export interface ModelFile {
  readonly name: string;
  readonly stepMs: number;
  readonly horizon: number;
  /** `residual`, or the name of a column. */
  readonly target: string;
  readonly fitted: FittedModel;
}

export async function loadTrainableModel(name: string): Promise<ForecastModel> {
  const model = await loadModel(name);
  if ('load' in model) return model;
  throw new UserError(`${name} learns as it runs, so there is nothing to train or save.`);
}

export async function writeModelFile(path: string, { fitted, ...about }: ModelFile): Promise<void> {
  const state = Buffer.from(await fitted.save()).toString('base64');
  // A balancer that starts meanwhile must not find half a file.
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, `${JSON.stringify({ format: FORMAT, ...about, state })}\n`);
  await rename(draft, path);
}

export async function readModelFile(path: string): Promise<ModelFile> {
  const text = await readFile(path, 'utf8');
  try {
    const { name, stepMs, horizon, target, state } = fileSchema.parse(JSON.parse(text));
    const model = await loadTrainableModel(name);
    const fitted = await model.load(new Uint8Array(Buffer.from(state, 'base64')));
    return { name, stepMs, horizon, target, fitted };
  } catch (error) {
    const cause = error instanceof UserError ? ` (${messageOf(error)})` : '';
    throw new UserError(`${path} is not a whole model file from \`chainvane train\`${cause}`, {
      cause: error,
    });
  }
}
