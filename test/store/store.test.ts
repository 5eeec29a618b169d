import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { builtFile } from '../../src/built-file.js';
import { DatabaseFile } from '../../src/store/database-file.js';
import { History } from '../../src/store/history.js';
import { Operations } from '../../src/store/operations.js';
import { migrate } from '../../src/store/schema.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { scratchDir } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';

const HOUR = 3_600_000;
const sample = (at: number, residual = 0.5) =>
  ({ type: 'sample', at, cpu: 0.25, memory: 0.75, residual }) as const;
const event = (message: string) => ({ at: Date.UTC(2027, 0, 1), kind: 'fork', message });

async function open(dataDir: string, clock = new ManualClock()) {
  const problems: string[] = [];
  const store = await HistoryStore.open({
    dataDir,
    clock,
    onProblem: (text) => problems.push(text),
  });
  onTestFinished(() => store.close());
  return { store, problems, clock };
}

function read<Result>(dir: string, query: (history: History) => Result) {
  const history = History.open(dir);
  try {
    return query(history);
  } finally {
    history.close();
  }
}

test('keeps events across a restart, newest first, in a private file', async () => {
  const dir = join(scratchDir(), 'new', 'data');
  const first = await open(dir);
  const events = [event('one'), { ...event(`'); --"\n💥`), node: 'a', pool: 'main' }];
  for (const each of events) first.store.record(each);
  await first.store.close();
  const { store, problems } = await open(dir);
  expect(store.recentEvents(10)).toStrictEqual(events.toReversed());
  expect(store.recentEvents(1)).toEqual([events[1]]);
  expect(store.recentEvents(0)).toEqual([]);
  expect(problems).toEqual([]);
  expect(statSync(join(dir, 'chainvane.db')).mode & 0o077).toBe(0);
});

test('rolls samples up, and keeps each table for its own time', async () => {
  const dir = scratchDir();
  const start = new ManualClock().wall();
  const runAt = async (elapsed: number, seconds: number[] = []) => {
    const { store } = await open(dir, new ManualClock(start + elapsed));
    store.retention = { samples: HOUR, rollups: 3 * HOUR, events: 3 * HOUR };
    for (const second of seconds) store.addSample('a', sample(start + second * 1000, second / 400));
    if (elapsed === 0) store.record(event('old'));
    await store.close();
  };
  await runAt(0, [0]);
  await runAt(400_000, [100, 200, 300, 400]);
  const rollups = [
    { at: start, count: 3, cpu: 0.25, memory: 0.75, residual: 0.25 },
    { at: start + 300_000, count: 2, cpu: 0.25, memory: 0.75, residual: 0.875 },
  ];
  expect(read(dir, (history) => history.rollups('a'))).toEqual(rollups);

  // The second rollup must not be redone from the one sample that is left of it.
  await runAt(HOUR + 350_000);
  await runAt(HOUR + 350_000);
  expect(read(dir, (history) => history.samples('a'))).toEqual([sample(start + 400_000, 1)]);
  expect(read(dir, (history) => history.rollups('a'))).toEqual(rollups);
  expect(read(dir, (history) => history.events())).toHaveLength(1);

  await runAt(4 * HOUR);
  expect(read(dir, (history) => [...history.nodes(), ...history.events()])).toEqual([]);
});

test.each([
  ['is no database', () => Buffer.alloc(8192, 'not a database')],
  ['is damaged within', (bytes: Buffer) => bytes.fill(0xff, 1024)],
])('keeps a file that %s, and starts afresh', async (_, damage) => {
  const dir = scratchDir();
  const file = join(dir, 'chainvane.db');
  await (await open(dir)).store.close();
  const damaged = damage(readFileSync(file));
  writeFileSync(file, damaged);

  const { store } = await open(dir);
  store.record(event('after'));
  await store.close();
  const kept = join(
    dir,
    readdirSync(dir).find((name) => /damaged.*Z$/.test(name))!,
  );
  expect(store.problem).toContain(kept);
  expect(readFileSync(kept).equals(damaged)).toBe(true);
  expect(read(dir, (history) => history.events())).toEqual([event('after')]);
});

test("leaves a newer release's database untouched, and runs without it", async () => {
  const dir = scratchDir();
  const file = join(dir, 'chainvane.db');
  new Sqlite(file).exec('CREATE TABLE future (x); PRAGMA user_version = 99').close();
  const before = readFileSync(file);
  const { store } = await open(dir);
  store.record(event('in memory'));
  await store.close();
  expect(store.problem).toMatch(/newer Chainvane/);
  expect(store.recentEvents(5)).toHaveLength(1);
  expect(readFileSync(file).equals(before)).toBe(true);
  expect(() => History.open(dir)).toThrow(/newer Chainvane/);
});

test('holds rows while it cannot write, and stores them once it can', async () => {
  const dir = join(scratchDir(), 'data');
  writeFileSync(dir, 'a file where the folder belongs');
  const { store, clock } = await open(dir);
  store.record(event('held'));
  clock.advance(1000);
  await expect.poll(() => store.problem).toMatch(/not being saved/);
  rmSync(dir);
  mkdirSync(dir);
  await expect.poll(() => (clock.advance(1000), store.problem)).toBeUndefined();
  expect(read(dir, (history) => history.events())).toEqual([event('held')]);
});

test('reports a full disk, keeps what it had, and recovers', () => {
  const problems: unknown[] = [];
  const file = new DatabaseFile(join(scratchDir(), 'full.db'), (text) => problems.push(text));
  onTestFinished(() => file.close());
  const operations = new Operations(file);
  const large = event('x'.repeat(50_000));
  operations.append([], [event('before')]);
  file.read((db) => db.pragma('max_page_count = 1'));
  expect([operations.append([], [large]), operations.append([], [large])]).toEqual([false, false]);
  operations.tidy(0, { samples: HOUR, rollups: HOUR, events: HOUR });
  expect(problems).toHaveLength(1);
  expect(operations.events(9)).toEqual([event('before')]);
  file.read((db) => db.pragma('max_page_count = 10000'));
  expect(operations.append([], [large])).toBe(true);
  expect(problems).toEqual([expect.stringMatching(/disk is full/), undefined]);
});

test('applies only the missing migrations, and none when one fails', () => {
  const db = new Sqlite(':memory:');
  const steps = ['CREATE TABLE t (a); INSERT INTO t VALUES (1)', 'ALTER TABLE t ADD b DEFAULT 2'];
  migrate(db, steps.slice(0, 1));
  expect(() => migrate(db, [...steps, 'NONSENSE'])).toThrow(/syntax/);
  expect(db.prepare('SELECT * FROM t').all()).toEqual([{ a: 1 }]);
  migrate(db, steps);
  expect(db.prepare('SELECT * FROM t').all()).toEqual([{ a: 1, b: 2 }]);
  expect(db.pragma('user_version', { simple: true })).toBe(2);
});

test('has its samples on disk without a clean close', async () => {
  const dir = scratchDir();
  const urlOf = (file: string) => JSON.stringify(pathToFileURL(builtFile(file)));
  const script = join(dir, 'writer.mjs');
  writeFileSync(
    script,
    `import { HistoryStore } from ${urlOf('src/store/history-store.js')};
     import { systemClock as clock } from ${urlOf('src/clock.js')};
     const store = await HistoryStore.open({ dataDir: process.argv[2], clock, onProblem() {} });
     console.log('open');
     let at = 0;
     setInterval(() => store.addSample('a', { at: ++at, cpu: 0, memory: 0, residual: 1 }), 10);`,
  );
  const child = spawn(process.execPath, [script, dir]);
  onTestFinished(() => void child.kill('SIGKILL'));
  await once(child.stdout, 'data');
  await expect.poll(() => read(dir, (history) => history.samples('a').length)).toBeGreaterThan(0);
  const seen = read(dir, (history) => history.samples('a'));
  child.kill('SIGKILL');
  await once(child, 'close');

  expect((await open(dir)).problems).toEqual([]);
  expect(read(dir, (history) => history.samples('a')).slice(0, seen.length)).toEqual(seen);
});
