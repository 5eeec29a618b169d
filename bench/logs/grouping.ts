// Grouping accuracy:
// node dist/bench/logs/grouping.js [--loghub FOLDER] [--geth FOLDER] [--asch FOLDER]
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs, stripVTControlCharacters } from 'node:util';
import { parse } from 'csv-parse/sync';
import type { MinedEntry } from '../../src/logs/offline/mine-file.js';
import { readGzip, runLogs, scratch } from './run-cli.js';

/** Keeps a node's busiest statement from deciding its score alone. */
const LINES_PER_EVENT = 50;

interface Labelled {
  readonly content: string;
  readonly event: string;
}

/** For each line, all the lines that share its label. */
function companions(labels: unknown[]): string[] {
  const groups = new Map<unknown, string>();
  labels.forEach((label, line) => groups.set(label, `${groups.get(label) ?? ''} ${line}`));
  return labels.map((label) => groups.get(label) ?? '');
}

/** The share of lines whose group is exactly right. Without a `file`, their contents are mined. */
function accuracy(lines: readonly Labelled[], file?: string): number {
  const contents = join(scratch, 'contents.log');
  writeFileSync(contents, lines.map(({ content }) => content).join('\n'));
  const { rows } = runLogs<MinedEntry>('templates', file ?? contents);
  const mined = new Map(rows.map(({ line, template }) => [line, template]));
  const found = companions(lines.map((_, i) => mined.get(i + 1)));
  const truth = companions(lines.map(({ event }) => event));
  return truth.filter((group, i) => group === found[i]).length / lines.length;
}

function loghub(folder: string): Record<string, number | string>[] {
  return readdirSync(folder)
    .filter((name) => name.endsWith('.csv.gz'))
    .map((name) => {
      const log = name.split('_')[0] ?? name;
      const lines = parse<{ Content: string; EventId: string }>(readGzip(join(folder, name)), {
        columns: true,
      }).map((row) => ({ content: row.Content, event: row.EventId }));
      const rawLines = accuracy(lines, join(folder, `${log}_2k.log.gz`));
      return { log, content: accuracy(lines), rawLines };
    });
}

/** Logs that label themselves: `pattern` has the groups `event` and `content`. */
function nodeLogs(folder: string, pattern: RegExp): Record<string, number | string>[] {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.log(?:\.gz)?$/.test(name))
    .flatMap((log) => {
      const path = join(folder, log);
      const text = log.endsWith('.gz') ? readGzip(path) : readFileSync(path, 'utf8');
      const counts = new Map<string, number>();
      const lines = [...stripVTControlCharacters(text).matchAll(pattern)]
        .map(({ groups }) => groups as unknown as Labelled)
        .filter(({ event }) => {
          counts.set(event, (counts.get(event) ?? 0) + 1);
          return (counts.get(event) ?? 0) <= LINES_PER_EVENT;
        });
      return counts.size < 10 ? [] : [{ log, events: counts.size, content: accuracy(lines) }];
    });
}

/** geth writes a fixed message, and then its fields. */
const GETH = /^[A-Z ]{5}\[[^\]]+\] (?<content>(?<event>.+?)(?: +[\w-]+=.*| *))$/gm;
/** Asch names the statement that wrote each line, except in minified files, where all are line 1. */
const ASCH = /^.{20,36} (?<event>[\w-]+\.js:(?!1 )\d+) (?:\(.*?\) )?(?<content>\S.*)$/gm;

const text = { type: 'string' } as const;
const { values } = parseArgs({ options: { loghub: text, geth: text, asch: text } });
for (const results of [
  values.loghub && loghub(values.loghub),
  values.geth && nodeLogs(values.geth, GETH),
  values.asch && nodeLogs(values.asch, ASCH),
]) {
  if (!results) continue;
  const mean = (column: string): number =>
    results.reduce((sum, row) => sum + Number(row[column]), 0) / results.length;
  const columns = ['content', 'rawLines'].filter((column) => !Number.isNaN(mean(column)));
  console.table([
    ...results,
    { log: 'mean', ...Object.fromEntries(columns.map((column) => [column, mean(column)])) },
  ]);
}
