import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { AschLog, type LogFault } from '../../src/simulator/logs/asch-log.js';
import { runCli, scratchDir } from '../support/cli.js';

function workspace() {
  const cwd = scratchDir();
  const run = (...args: string[]) => runCli(['logs', ...args], { cwd });
  return {
    run,
    write: (name: string, text: string | Buffer) => writeFileSync(join(cwd, name), text),
    read: (name: string) => readFileSync(join(cwd, name), 'utf8'),
    async rows(...args: string[]) {
      const { code, stdout, stderr } = await run(...args);
      expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
      return stdout
        .split('\n')
        .filter(Boolean)
        .map((row) => JSON.parse(row));
    },
  };
}

function aschLog(seed: number, blocks: number, faults: Record<number, LogFault> = {}) {
  const log = new AschLog({ seed, start: Date.UTC(2027, 0, 1) });
  return Array.from({ length: blocks }, (_, i) => log.nextBlock(faults[i]))
    .flat()
    .map(({ text }) => text)
    .join('');
}

test('templates gives each entry its line and its final id', async () => {
  const { write, rows } = workspace();
  const messages = [
    'login by user ann',
    'login by user bob',
    'disk full\n  at save()',
    'login by user cy',
  ];
  write('a.log', messages.map((message) => `2027-01-02 09:00:00 ${message}\n`).join(''));
  expect(await rows('templates', 'a.log')).toEqual([
    { line: 1, template: 1 },
    { line: 2, template: 1 },
    { line: 3, template: 3 },
    { line: 5, template: 1 },
  ]);
});

test('show finds an offset deep in a log, and in its gzipped rotation', async () => {
  const { write, rows } = workspace();
  const text = Array.from({ length: 30_000 }, (_, i) => `line ${i}`).join('\n');
  write('a.log', text);
  write('a.log.1.gz', gzipSync(text));
  const around = async (file: string, line: string) => {
    const offset = String(text.indexOf(line));
    const [{ lines }] = await rows('show', file, '--offset', offset, '--context', '1', '--json');
    return lines.map((each) => each.text).join();
  };
  expect(await around('a.log', 'line 29999')).toBe('line 29998,line 29999');
  expect(await around('a.log.1.gz', 'line 20000')).toBe('line 19999,line 20000,line 20001');
});

test('finds a skipped step, a stalled commit and an unknown error, and nothing else', async () => {
  const { write, read, rows } = workspace();
  write('normal.log', aschLog(1, 150));
  write(
    'sick.log',
    aschLog(2, 60, { 10: 'skipped-step', 25: 'stalled-commit', 40: 'unknown-error' }),
  );
  await rows('train', 'normal.log', '--out', 'model', '--json');

  const found = await rows('detect', 'sick.log', '--model', 'model');
  const lines = read('sick.log').split('\n');
  expect(found.map(({ kind, line }) => [kind, lines[line - 1]])).toEqual([
    ['path', expect.stringContaining('SUCCESS commitBlock')],
    ['delay', expect.stringContaining('SUCCESS saveChanges')],
    ['path', expect.stringContaining('SQLITE_CORRUPT')],
  ]);
  expect(found[0].explanation).toMatch(
    /expected .*SUCCESS saveChanges.* got .*SUCCESS commitBlock/,
  );

  write(
    'reworded.log',
    aschLog(3, 10).replaceAll('BEGIN block height', 'BEGIN the next block height'),
  );
  expect(await rows('detect', 'reworded.log', '--model', 'model')).toEqual([]);
}, 180_000);

test('train warns of a log that it may not have understood, and its model keeps --ignore', async () => {
  const { write, run, rows } = workspace();
  write('odd.log', 'ping\npong\n'.repeat(60));
  const { stderr } = await run('train', 'odd.log', '--out', 'model', '--ignore', '^noise');
  expect(stderr).toMatch(
    /odd\.log: no times were read[^]*odd\.log: every entry falls under 2 templates/,
  );
  write('new.log', 'ping\nnoise\npong\nhum\nbang\n');
  expect(await rows('detect', 'new.log', '--model', 'model', '--ignore', 'hum')).toEqual([
    expect.objectContaining({ line: 5, reason: 'unseen', by: 'lookup' }),
  ]);
}, 180_000);

test('separates interleaved sessions, and finds one that stops short or repeats itself', async () => {
  const { write, run, rows } = workspace();
  const whole = ['opened', 'checked', 'written', 'closed'];
  const interleave = (sessions: string[][]) =>
    [0, 1, 2, 3, 4]
      .flatMap((step) =>
        sessions.flatMap((steps, i) => (steps[step] ? `job=j${i} ${steps[step]}\n` : [])),
      )
      .join('');
  write('normal.log', interleave(Array(40).fill(whole)));
  write(
    'mixed.log',
    interleave([
      whole,
      whole.slice(0, 2),
      whole,
      ['opened', 'checked', 'written', 'written', 'closed'],
    ]),
  );
  await run('train', 'normal.log', '--out', 'model', '--session', 'job=(\\w+)');

  const found = await rows('detect', 'mixed.log', '--model', 'model');
  expect(new Set(found.map(({ session }) => session))).toEqual(new Set(['j1', 'j3']));
  expect(found).toContainEqual(
    expect.objectContaining({ session: 'j1', reason: 'stopped', line: 6 }),
  );
  expect(found).toContainEqual(
    expect.objectContaining({ session: 'j3', kind: 'count', actualCount: 2 }),
  );
}, 180_000);

test.each([
  [['templates', 'absent.log'], /absent\.log/],
  [['train', 'a.log', '--out', 'model'], /Too little to learn from: 1 entries/],
  [['train', 'a.log', '--out', 'a.log'], /would be overwritten/],
  [['train', 'a.log', '--out', 'model', '--session', '('], /--session: Invalid regular/],
  [['train', 'a.log', '--out', 'model', '--session', 'blk'], /matches no entry/],
  [['detect', 'a.log', '--model', 'a.log'], /not a log model/],
  [['detect', 'a.log', '--model', 'future'], /format version 3/],
  [['templates', 'a.log', '--ignore', '('], /lines to ignore is not valid/],
  [['templates', 'a.log', '--ignore', 'x|'], /would ignore every line/],
  [['ids', '--node', 'a', '--state-dir', '.'], /logs-a\.json does not exist.*--state-dir/],
  [['show', 'a.log', '--offset', '2'], /No line of a\.log starts at byte 2/],
])('%j is refused with its cause', async (args, cause) => {
  const { write, run } = workspace();
  write('a.log', 'hello\n');
  write('future', '{"format":"chainvane-log-model","version":3}');
  const { code, stderr } = await run(...args);
  expect(code).toBe(1);
  expect(stderr).toMatch(cause);
  expect(stderr).not.toContain('    at ');
});
