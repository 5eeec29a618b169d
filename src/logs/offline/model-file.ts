import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../errors.js';
import { parseJson } from '../../parse-json.js';
import { logModel } from '../detection/model.js';
import { savedShapes } from '../templates/template-miner.js';
import { writePrivate } from '../write-private.js';

const FORMAT = 'chainvane-log-model';
const VERSION = 1;

const header = z.object({ format: z.literal(FORMAT), version: z.number() });
const contents = z.object({ session: z.string().optional(), shapes: savedShapes, model: logModel });

export type ModelFile = z.infer<typeof contents>;

export async function writeModelFile(path: string, file: ModelFile): Promise<void> {
  await writePrivate(path, { format: FORMAT, version: VERSION, ...file });
}

export async function readModelFile(path: string): Promise<ModelFile> {
  const text = await readFile(path, 'utf8');
  const version = parseJson(header, text)?.version;
  if (version === undefined) {
    throw new UserError(`${path} is not a log model. Make one with "chainvane logs train".`);
  }
  if (version !== VERSION) {
    throw new UserError(
      `${path} has format version ${version}, and this release reads ${VERSION}. Train it again.`,
    );
  }
  const file = parseJson(contents, text);
  if (!file) throw new UserError(`${path} is damaged. Train it again.`);
  return file;
}
