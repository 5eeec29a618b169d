// Grouping accuracy on Loghub: node dist/bench/logs/grouping.js DATA/loghub-2k
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import type { MinedEntry } from '../../src/logs/offline/mine-file.js';
import { readGzip, runLogs, scratch } from './run-cli.js';

/** For each line, all the lines that share its label. */
function companions(labels: unknown[]): string[] {
  const groups = new Map<unknown, string>();
  labels.forEach((label, line) => groups.set(label, `${groups.get(label) ?? ''} ${line}`));
  return labels.map((label) => groups.get(label) ?? '');
}

function accuracy(file: string, truth: string[]): number {
  const mined = new Map(
    runLogs<MinedEntry>('templates', file).rows.map(({ line, template }) => [line, template]),
  );
  const found = companions(truth.map((_, i) => mined.get(i + 1)));
  return companions(truth).filter((group, i) => group === found[i]).length / truth.length;
}

const folder = process.argv[2] ?? '.';
const results = readdirSync(folder)
  .filter((name) => name.endsWith('.csv.gz'))
  .map((name) => {
    const system = name.split('_')[0] ?? name;
    const rows = parse<{ Content: string; EventId: string }>(readGzip(join(folder, name)), {
      columns: true,
    });
    const contents = join(scratch, 'contents.log');
    writeFileSync(contents, rows.map(({ Content }) => Content).join('\n'));
    const truth = rows.map(({ EventId }) => EventId);
    return {
      system,
      content: accuracy(contents, truth),
      rawLines: accuracy(join(folder, `${system}_2k.log.gz`), truth),
    };
  });
const mean = (column: 'content' | 'rawLines'): number =>
  results.reduce((sum, row) => sum + row[column], 0) / results.length;
console.table([
  ...results,
  { system: 'mean', content: mean('content'), rawLines: mean('rawLines') },
]);
