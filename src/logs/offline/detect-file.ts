import { LRUCache } from 'lru-cache';
import { UserError } from '../../errors.js';
import { useBackend } from '../../neural/backend.js';
import { Detector, type Track } from '../detection/detector.js';
import { explain, KINDS, type LogAnomaly } from '../detection/anomaly.js';
import { readEntries, type ReadOptions } from '../reading/read-entries.js';
import { TemplateMiner } from '../templates/template-miner.js';
import type { ModelFile } from './model-file.js';
import { SessionPattern } from './sessions.js';

/** Past this many, the session that has been quiet longest is taken to have ended. */
const MAX_OPEN_SESSIONS = 600_000;
const ENDS_PER_BATCH = 2000;

interface Place {
  readonly line: number;
  readonly session: string | null;
}

export type Report = Place & LogAnomaly & { readonly kind: string; readonly explanation: string };

/** Streams a file's anomalies in batches. Sessions that stop short come last. */
export async function* detectFile(
  path: string,
  { model, shapes, session: trainedWith, ignore = [] }: ModelFile,
  options: ReadOptions & { readonly session?: string } = {},
): AsyncGenerator<Report[]> {
  const { session: source = trainedWith } = options;
  if (source !== undefined && trainedWith === undefined) {
    throw new UserError(
      'The model was trained without --session. Train it with one, or leave it out here.',
    );
  }
  const pattern = source === undefined ? undefined : new SessionPattern(source);
  await useBackend();
  const miner = new TemplateMiner(shapes, true);
  const detector = new Detector<Place>(model);
  const flush = (): Report[] =>
    detector.flush().map(({ place, anomaly }) => ({
      ...place,
      kind: KINDS[anomaly.reason],
      explanation: explain(anomaly, (id) => `#${id} "${miner.text(id)}"`),
      ...anomaly,
    }));
  const whole: Track = {};
  const open = new LRUCache<string, Track & { line: number }>({
    maxSize: MAX_OPEN_SESSIONS,
    sizeCalculation: () => 1,
    dispose: (track, session) => detector.end(track, { line: track.line, session }),
  });

  try {
    let entries = 0;
    const reading = { ...options, ignore: [...ignore, ...(options.ignore ?? [])] };
    for await (const batch of readEntries(path, reading)) {
      entries += batch.length;
      for (const entry of batch) {
        const { line, time } = entry;
        const { sessions, message } = pattern?.split(entry) ?? {
          sessions: undefined,
          message: entry.message,
        };
        if (sessions?.length === 0) continue;
        const template = miner.add(message, entry.level);
        const event = { template, time, like: miner.like(template) };
        if (!sessions) detector.push(whole, event, { line, session: null });
        for (const session of sessions ?? []) {
          if (!open.has(session)) open.set(session, { line });
          detector.push(Object.assign(open.get(session)!, { line }), event, { line, session });
        }
      }
      yield flush();
    }
    if (pattern && entries > 0 && open.size === 0) throw pattern.missing([path]);
    while (open.size > 0) {
      for (let i = 0; i < ENDS_PER_BATCH; i++) open.pop();
      yield flush();
    }
  } finally {
    detector.dispose();
  }
}
