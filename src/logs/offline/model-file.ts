import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { UserError } from '../../errors.js';
import { parseJson } from '../../parse-json.js';
import { backgroundFromFormat1, logModel } from '../detection/model.js';
import { savedShapes } from '../templates/template-miner.js';
import { writePrivate } from '../write-private.js';

const FORMAT = 'chainvane-log-model';
const VERSION = 2;

const header = z.object({ format: z.literal(FORMAT), version: z.number() });
const contents = z.object({
  session: z.string().optional(),
  /** The patterns of the entries that were left out of training. */
  ignore: z.array(z.string()).optional(),
  shapes: savedShapes,
  model: logModel,
});
const version1 = z.looseObject({ model: backgroundFromFormat1 }).pipe(contents);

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
  if (version > VERSION) {
    throw new UserError(
      `${path} has format version ${version}, and this release reads up to ${VERSION}. Upgrade, or train it again.`,
    );
  }
  const file = parseJson<ModelFile>(version === 1 ? version1 : contents, text);
  if (!file) throw new UserError(`${path} is damaged. Train it again.`);
  return file;
}
