import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { readGzip } from './run-cli.js';

/** Settings are chosen on `tuning`, and reported on `test`. Training takes normal sessions only. */
export type Part = 'training' | 'tuning' | 'test';

export interface Session {
  readonly part: Part;
  readonly anomalous: boolean;
  /** How many sessions it stands for. */
  readonly weight?: number;
  /** Subsets that are also scored by themselves. */
  readonly subsets?: readonly string[];
}

export interface DataSet {
  readonly pattern: string;
  readonly lines: readonly string[];
  readonly sessions: ReadonlyMap<string, Session>;
}

/** A fixed draw from 0 to 1. */
const draw = (name: string): number =>
  createHash('sha256').update(name).digest().readUInt32BE() / 2 ** 32;
/** Sessions are trained on, or tuned on, in one half. The other half is the test. */
const partOf = (name: string): Part =>
  draw(name) < 0.5 ? 'test' : draw(`tuning ${name}`) < 0.15 ? 'tuning' : 'training';
/** DeepLog's training file is fixed, so only the rest is drawn. */
const scoredPartOf = (name: string): Part => (draw(`tuning ${name}`) < 0.3 ? 'tuning' : 'test');
const linesOf = (text: string): string[] => text.trimEnd().split(/\r?\n/);

function hdfs(data: string): DataSet {
  const folder = join(data, 'hdfs-raw-2pct');
  const labels = parse<{ BlockId: string; Label: string }>(
    readFileSync(join(folder, 'anomaly_label.csv')),
    { columns: true },
  );
  return {
    pattern: String.raw`blk_-?\d+`,
    lines: linesOf(readGzip(join(folder, 'HDFS_2pct.log.gz'))),
    sessions: new Map(
      labels.map(({ BlockId, Label }) => [
        BlockId,
        { part: partOf(BlockId), anomalous: Label !== 'Normal' },
      ]),
    ),
  };
}

function deeplog(data: string): DataSet {
  const lines: string[] = [];
  const sessions = new Map<string, Session>();
  for (const file of ['hdfs_train', 'hdfs_test_normal_SAMPLE', 'hdfs_test_abnormal']) {
    for (const events of linesOf(readFileSync(join(data, 'hdfs-deeplog', file), 'utf8'))) {
      const name = `s${sessions.size}`;
      sessions.set(name, {
        part: file === 'hdfs_train' ? 'training' : scoredPartOf(name),
        anomalous: file.endsWith('abnormal'),
        weight: file.endsWith('SAMPLE') ? 25.086 : 1,
      });
      for (const event of events.trim().split(' ')) lines.push(`${name} E${event}`);
    }
  }
  return { pattern: String.raw`^s\d+`, lines, sessions };
}

function openstack(data: string): DataSet {
  const folder = join(data, 'openstack-fault-injection');
  const labels = parse<Record<'session' | 'test' | 'round' | 'label' | 'error_lines', string>>(
    readFileSync(join(folder, 'labels.csv')),
    { columns: true },
  );
  const files = readdirSync(folder).filter((name) => name.endsWith('.tsv.gz'));
  const describe = (row: (typeof labels)[number]): Session => ({
    part: partOf(row.test),
    anomalous: row.label === 'FAILURE',
    subsets: [
      ...(row.round === '1' ? ['round 1'] : []),
      ...(row.error_lines === '0' ? ['no error line'] : []),
    ],
  });
  return {
    pattern: String.raw`^Test_\w+`,
    // The fault injector's own name would give the answer away.
    lines: files
      .flatMap((name) => linesOf(readGzip(join(folder, name))))
      .filter((line) => !line.includes('pycc_')),
    sessions: new Map(labels.map((row) => [row.session, describe(row)])),
  };
}

export const DATA_SETS: Record<string, (data: string) => DataSet> = { hdfs, deeplog, openstack };
