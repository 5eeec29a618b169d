import { learn } from '../detection/learn.js';
import type { Sequence } from '../detection/model.js';
import { readEntries, type ReadOptions } from '../reading/read-entries.js';
import { ReadingCheck } from '../reading/warnings.js';
import type { OnProgress } from '../tcn/fit.js';
import { TemplateMiner } from '../templates/template-miner.js';
import type { ModelFile } from './model-file.js';
import { SessionPattern } from './sessions.js';

/** Events kept for the network, shared among the files. Templates are mined from everything. */
const MAX_EVENTS_KEPT = 500_000;

export interface TrainOptions extends ReadOptions {
  readonly session?: string;
  readonly singleTask?: boolean;
  readonly onProgress?: OnProgress;
  /** Told of a file that was probably not understood, before training begins. */
  readonly onWarning?: (warning: string) => void;
}

export interface Trained {
  readonly file: ModelFile;
  readonly entries: number;
  /** How many events the network was given. */
  readonly kept: number;
}

export async function trainFiles(
  files: readonly string[],
  options: TrainOptions,
): Promise<Trained> {
  const pattern = options.session === undefined ? undefined : new SessionPattern(options.session);
  const miner = new TemplateMiner();
  const sequences = new Map<string, Sequence>();
  const seen = new Set<number>();
  let [entries, kept] = [0, 0];

  for (const [index, path] of files.entries()) {
    const allowance = (MAX_EVENTS_KEPT * (index + 1)) / files.length;
    const reading = new ReadingCheck();
    for await (const batch of readEntries(path, options)) {
      entries += batch.length;
      for (const entry of batch) {
        const { sessions, message } = pattern?.split(entry) ?? {
          sessions: [path],
          message: entry.message,
        };
        if (sessions.length === 0) continue;
        const template = miner.add(message, entry.level);
        seen.add(template);
        reading.add(template, entry.time);
        for (const key of sessions) {
          // Sessions that have begun may finish, or they would teach that stopping short is normal.
          if (kept >= (pattern && sequences.has(key) ? 2 * MAX_EVENTS_KEPT : allowance)) continue;
          if (!sequences.has(key)) sequences.set(key, { templates: [], times: [] });
          sequences.get(key)!.templates.push(template);
          sequences.get(key)!.times.push(entry.time ?? NaN);
          kept++;
        }
      }
    }
    for (const warning of reading.warnings) options.onWarning?.(`${path}: ${warning}`);
  }
  if (pattern && sequences.size === 0) throw pattern.missing(files);

  const resolve = (ids: Iterable<number>): number[] => Array.from(ids, (id) => miner.resolve(id));
  const trainingSet = {
    sequences: [...sequences.values()].map((each) => ({
      ...each,
      templates: resolve(each.templates),
    })),
    sessions: pattern !== undefined,
    singleTask: options.singleTask,
  };
  const model = await learn(trainingSet, options.onProgress);
  const placed = new Set([...model.events, ...model.background]);
  model.rare = [...new Set(resolve(seen))].filter((id) => !placed.has(id));
  const { session, ignore } = options;
  return {
    file: { session, ignore: ignore && [...ignore], shapes: [...miner.save()], model },
    entries,
    kept,
  };
}
