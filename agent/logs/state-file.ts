import { randomInt } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { UserError } from '../../src/errors.js';
import { savedShapes } from '../../src/logs/templates/template-miner.js';
import { writePrivate } from '../../src/logs/write-private.js';
import { parseJson } from '../../src/parse-json.js';

const bookmark = z.object({
  path: z.string(),
  /** The file's first bytes, in Base64, which tell it from another of the same name. */
  head: z.string(),
  offset: z.int().nonnegative(),
});
const logState = z.object({
  version: z.literal(1),
  series: z.int().positive(),
  shapes: savedShapes,
  bookmarks: z.record(z.string(), bookmark),
});

export type Bookmark = z.infer<typeof bookmark>;
export type LogState = z.infer<typeof logState>;

export function statePath(node: string, stateDir?: string): string {
  const home = process.env.XDG_STATE_HOME ?? join(homedir(), '.local', 'state');
  return join(stateDir ?? join(home, 'chainvane'), `logs-${encodeURIComponent(node)}.json`);
}

export async function readState(path: string): Promise<LogState> {
  if (!existsSync(path))
    return { version: 1, series: randomInt(1, 10_000), shapes: [], bookmarks: {} };
  const state = parseJson(logState, await readFile(path, 'utf8'));
  if (state) return state;
  throw new UserError(
    `${path} is damaged. Delete it, and the balancer will relearn this node's logs.`,
  );
}

export async function writeState(path: string, state: LogState): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writePrivate(path, state);
}
