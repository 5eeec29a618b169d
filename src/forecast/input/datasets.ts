import { statSync } from 'node:fs';
import { UserError } from '../../errors.js';
import { readCsv, type CsvChoices } from './csv.js';
import type { Regular } from './regularise.js';
import { readStored, storedNodes, type StoredChoices } from './stored.js';

export type InputChoices = CsvChoices & StoredChoices;

export interface Dataset extends Regular {
  readonly file: string;
  /** Set when `file` is a balancer's data directory. */
  readonly node?: string;
  /** What was assumed or repaired while reading. */
  readonly notes: readonly string[];
}

export function labelOf({ file, node }: Pick<Dataset, 'file' | 'node'>): string {
  return node === undefined ? file : `${file} (${node})`;
}

/** A CSV file gives one series, and a balancer's data directory one for each node. */
export async function readDatasets(path: string, choices: InputChoices): Promise<Dataset[]> {
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new UserError(`${path} does not exist.`);
  const datasets: Dataset[] = [];
  for (const node of found.isDirectory() ? storedNodes(path, choices) : [undefined]) {
    const notes: string[] = [];
    const note = (text: string): void => void notes.push(text);
    const regular = await blaming({ file: path, node }, () =>
      node === undefined ? readCsv(path, choices, note) : readStored(path, node, choices, note),
    );
    datasets.push({ file: path, node, notes, ...regular });
  }
  return datasets;
}

/** Puts the series' name in front of any `UserError` that `work` throws. */
export async function blaming<Result>(
  source: Pick<Dataset, 'file' | 'node'>,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`${labelOf(source)}: ${error.message}`, { cause: error });
  }
}
