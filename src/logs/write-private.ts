import { rename, writeFile } from 'node:fs/promises';

/** Replaces a JSON file in one step. Only its owner may read it: templates hold words from logs. */
export async function writePrivate(path: string, value: unknown): Promise<void> {
  await writeFile(`${path}.partial`, JSON.stringify(value), { mode: 0o600, flush: true });
  await rename(`${path}.partial`, path);
}
