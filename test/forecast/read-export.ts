import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readDatasets, type InputChoices } from '../../src/forecast/input/datasets.js';
import { scratchDir } from '../support/cli.js';

export const exportPath = (name: string) => join(import.meta.dirname, '../fixtures/exports', name);
export const exported = (name: string) => readFileSync(exportPath(name), 'utf8');

/** Saves `content` as a file, and reads each of its hosts. */
export async function readAll(content: string | Buffer, choices: InputChoices = {}, name = 'load') {
  const file = join(scratchDir(), name);
  writeFileSync(file, content);
  return (await readDatasets(file, choices)).map(({ series, actual, notes, node, target }) => ({
    times: [...series.times],
    values: [...series.target],
    actual: [...actual],
    notes,
    node,
    target,
  }));
}

export async function read(...args: Parameters<typeof readAll>) {
  return (await readAll(...args))[0];
}
