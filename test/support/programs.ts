import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import type { TestContext } from 'vitest';

/** The path of a program on PATH. Without it the test is skipped, except in CI, where it fails. */
export function needProgram(name: string, { skip }: Pick<TestContext, 'skip'>) {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const path = folders.map((folder) => join(folder, name)).find((file) => existsSync(file));
  if (path) return path;
  if (process.env.CI === 'true') throw new Error(`CI must have ${name} on PATH`);
  console.warn(`Skipped, because ${name} is not on PATH`);
  return skip(`${name} is not on PATH`);
}
