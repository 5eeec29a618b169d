import { statSync } from 'node:fs';
import { UserError } from '../../errors.js';
import type { Dialect, Host, Note } from './columns.js';
import { readExport } from './exports.js';
import { readStored } from './stored.js';
import { readTarget, type Target, type TargetChoices } from './target.js';

export interface InputChoices extends Dialect, TargetChoices {
  /** Every node or host, when left out. */
  readonly node?: string;
  /** Stored five-minute means instead of one-second samples. */
  readonly rollups?: boolean;
}

export interface Dataset extends Target, Pick<Host, 'isUntimed'> {
  readonly file: string;
  /** Set when `file` is a balancer's data directory, or holds several hosts. */
  readonly node?: string;
  /** What was assumed or repaired while reading. */
  readonly notes: readonly string[];
}

export function labelOf({ file, node }: Pick<Dataset, 'file' | 'node'>): string {
  return node === undefined ? file : `${file} (${node})`;
}

/** Whether the series is what the balancer forecasts: residual load at one-second steps. */
export function isLiveLoad({ target, series, isUntimed }: Dataset): boolean {
  return target === 'residual' && series.stepMs === 1000 && !isUntimed;
}

/** One series for each host of a file, or for each node of a balancer's data directory. */
export async function readDatasets(file: string, choices: InputChoices): Promise<Dataset[]> {
  const found = statSync(file, { throwIfNoEntry: false });
  if (!found) throw new UserError(`${file} does not exist.`);
  const isStored = found.isDirectory();
  // Columns are read lazily, so a reader's notes go to whichever host is being read.
  let notes = new Set<string>();
  const note: Note = (text) => void notes.add(text);
  const hosts = isStored
    ? readStored(file, choices.rollups)
    : await blaming({ file }, () => readExport(file, choices, note));
  const fileNotes = [...notes];

  const chosen = hosts.filter(({ name }) => name === (choices.node ?? name));
  if (chosen.length === 0) {
    const names = hosts.flatMap(({ name }) => name ?? []).join(', ');
    const known = names ? `Its nodes are ${names}.` : 'It names none.';
    throw new UserError(`${file} has no node "${choices.node!}". ${known}`);
  }
  const datasets: Dataset[] = [];
  for (const { name, columns, isUntimed } of chosen) {
    notes = new Set(fileNotes);
    const source = { file, node: isStored || hosts.length > 1 ? name : undefined };
    const target = await blaming(source, () => readTarget(columns, choices, note));
    datasets.push({ ...source, ...target, isUntimed, notes: [...notes] });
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
