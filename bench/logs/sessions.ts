// Session F1: node dist/bench/logs/sessions.js DATA hdfs|deeplog|openstack [--tuning] [--single-task]
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import type { Sequence } from '../../src/logs/detection/model.js';
import type { Report } from '../../src/logs/offline/detect-file.js';
import { readModelFile } from '../../src/logs/offline/model-file.js';
import { SessionPattern } from '../../src/logs/offline/sessions.js';
import { readEntries } from '../../src/logs/reading/read-entries.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { DATA_SETS, type Session } from './data-sets.js';
import { PairBaseline } from './pair-baseline.js';
import { runLogs, scratch } from './run-cli.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { tuning: { type: 'boolean' }, 'single-task': { type: 'boolean' } },
});
const [data = '.', name = ''] = positionals;
const load = DATA_SETS[name];
if (!load) throw new Error(`Name a data set: ${Object.keys(DATA_SETS).join(', ')}`);
const { pattern, lines, sessions } = load(data);
const regex = new RegExp(pattern);
const sessionOf = (line: string): string => regex.exec(line)?.[0] ?? '';

function writeLog(
  file: string,
  wanted: (session: Session) => boolean,
): { path: string; lines: string[] } {
  const kept = lines.filter((line) => {
    const session = sessions.get(sessionOf(line));
    return session && wanted(session);
  });
  writeFileSync(join(scratch, file), kept.join('\n'));
  return { path: join(scratch, file), lines: kept };
}

const part = values.tuning ? 'tuning' : 'test';
const training = writeLog('training.log', (each) => each.part === 'training' && !each.anomalous);
const scored = writeLog('scored.log', (each) => each.part === part);
const model = join(scratch, 'model.json');
const trained = runLogs(
  'train',
  training.path,
  '--out',
  model,
  '--session',
  pattern,
  ...(values['single-task'] ? ['--single-task'] : []),
);
const detected = runLogs<Report>('detect', scored.path, '--model', model);

function score(flagged: Set<string | null>, subset?: string): Record<string, number> {
  let [found, missed, falseAlarms] = [0, 0, 0];
  for (const [id, session] of sessions) {
    if (session.part !== part || (subset && !session.subsets?.includes(subset))) continue;
    if (session.anomalous && flagged.has(id)) found++;
    else if (session.anomalous) missed++;
    else if (flagged.has(id)) falseAlarms += session.weight ?? 1;
  }
  const f1 = Number(((2 * found) / (2 * found + missed + falseAlarms)).toFixed(3));
  return { f1, found, missed, falseAlarms: Math.round(falseAlarms) };
}

/** Each session's events, between marks for its start and its end. */
async function sequencesIn(path: string, miner: TemplateMiner): Promise<Map<string, Sequence>> {
  const sequences = new Map<string, Sequence>();
  const splitter = new SessionPattern(pattern);
  for await (const batch of readEntries(path)) {
    for (const entry of batch) {
      const { sessions: names, message } = splitter.split(entry);
      for (const each of names) {
        const sequence = sequences.get(each) ?? { templates: [-1, -2], times: [NaN, NaN] };
        sequence.templates.splice(-1, 0, miner.add(message, entry.level));
        sequence.times.splice(-1, 0, entry.time ?? NaN);
        sequences.set(each, sequence);
      }
    }
  }
  return sequences;
}

async function flaggedByTable(): Promise<Set<string>> {
  const { shapes, model: learnt } = await readModelFile(model);
  const miner = new TemplateMiner(shapes, true);
  const normal = await sequencesIn(training.path, miner);
  const table = new PairBaseline([...normal.values()], learnt.delays?.slack ?? 0);
  const all = [...(await sequencesIn(scored.path, miner))];
  return new Set(all.filter(([, each]) => table.alarms(each).length > 0).map(([id]) => id));
}

const flaggedBy = (wanted: (report: Report) => boolean): Set<string | null> =>
  new Set(detected.rows.filter(wanted).map(({ session }) => session));
const subsets = new Set([...sessions.values()].flatMap((session) => session.subsets ?? []));
const reasons = new Set(detected.rows.map(({ reason }) => reason));
const errorLines = scored.lines.filter((line) => / (?:ERROR|CRITICAL) /.test(line));
console.table({
  'all checks': score(flaggedBy(() => true)),
  ...Object.fromEntries(
    [...subsets].map((subset) => [
      `all checks, ${subset}`,
      score(
        flaggedBy(() => true),
        subset,
      ),
    ]),
  ),
  'the network alone': score(flaggedBy(({ by }) => by === 'network')),
  'the look-ups alone': score(flaggedBy(({ by }) => by === 'lookup')),
  ...Object.fromEntries(
    [...reasons].map((only) => [`only ${only}`, score(flaggedBy(({ reason }) => reason === only))]),
  ),
  'peer: table of event pairs': score(await flaggedByTable()),
  'peer: any error line': score(new Set(errorLines.map(sessionOf))),
});
console.log('Model:', trained.rows[0]);
console.log(
  `Trained on ${training.lines.length} lines in ${trained.cpuSeconds.toFixed(0)} CPU s, peak ${trained.peakMb} MB`,
);
console.log(`Scored ${Math.round(scored.lines.length / detected.cpuSeconds)} lines per CPU s`);
