import { appendFileSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { followLogs } from '../../agent/logs/follow-logs.js';
import { Tail } from '../../agent/logs/tail.js';
import { systemClock } from '../../src/clock.js';
import { seriesOf } from '../../src/logs/live/naming.js';
import type { LogFrame } from '../../src/protocol/frames.js';
import { runCli, scratchDir } from '../support/cli.js';

const line = (second: number, message = 'step') =>
  `2027-01-02 09:00:${second}.00 <info> ${message}\n`;
const clock = {
  ...systemClock,
  after: (_: number, action: () => void) => systemClock.after(5, action),
};

async function follow(dir: string, name = 'debug.log', ignore?: string[]) {
  const frames: LogFrame[] = [];
  const warnings: string[] = [];
  const follower = await followLogs({
    files: [join(dir, name)],
    ignore,
    node: 'a',
    stateDir: dir,
    clock,
    send: (frame) => frames.push(frame),
    warn: (message) => warnings.push(message),
  });
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= follower.stop());
  onTestFinished(stop);
  const events = () => frames.flatMap((frame) => frame.events);
  const sees = (...seconds: number[]) =>
    expect.poll(() => events().map(({ time }) => new Date(time!).getUTCSeconds())).toEqual(seconds);
  return { frames, warnings, events, sees, stop };
}

function logIn(dir: string, name = 'debug.log', content = line(10)) {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

test('follows new entries through rotation and truncation', async () => {
  const dir = scratchDir();
  const log = logIn(dir);
  const { sees } = await follow(dir);
  appendFileSync(log, `${line(11)}  a continuation\n${line(12).slice(0, 15)}`);
  await sees(11);
  appendFileSync(log, line(12).slice(15));
  renameSync(log, `${log}.1`);
  writeFileSync(log, line(13));
  await sees(11, 12, 13);
  // Longer than before, so the size alone does not show the truncation.
  writeFileSync(log, line(14) + line(15));
  await sees(11, 12, 13, 14, 15);
});

test('no entry is lost or repeated, whenever the file is rotated or rewritten', async () => {
  const log = logIn(scratchDir(), 'debug.log', '');
  const tail = new Tail(log);
  onTestFinished(() => tail.close());
  await tail.read();
  for (let round = 0; round < 300; round++) {
    const rotates = round % 2 === 0;
    const messages = ['a', 'b', 'c'].map((part) => `${round} ${part}`);
    const [first, ...rest] = messages.map((message) => line(10, message));
    const reading = tail.read();
    // Each turn of the event loop lets the read get further.
    for (let turn = 0; turn < round % 25; turn++) await setImmediate();
    if (rotates) {
      appendFileSync(log, first!);
      writeFileSync(`${log}.new`, rest.join(''));
      renameSync(`${log}.new`, log);
    } else writeFileSync(log, first + rest.join(''));
    const entries = (await reading)?.entries ?? [];
    for (let more; (more = await tail.read());) entries.push(...more.entries);
    expect(entries.map(({ text }) => text.slice(-messages[0]!.length))).toEqual(messages);
  }
});

test.each(['debug.20270102.log', 'debug.*.log'])('%s moves on to the next day', async (name) => {
  const dir = scratchDir();
  logIn(dir, 'debug.20270101.log');
  const today = logIn(dir, 'debug.20270102.log');
  const { sees, frames } = await follow(dir, name);
  appendFileSync(today, line(11));
  const tomorrow = logIn(dir, 'debug.20270103.log', line(12));
  await sees(11, 12);
  expect(frames.map(({ file }) => file)).toEqual([today, tomorrow]);
});

test('entries that the operator names are left out, with their continuations', async () => {
  const dir = scratchDir();
  const log = logIn(dir);
  const { sees } = await follow(dir, 'debug.log', ['SyntaxError', 'state snapshot']);
  appendFileSync(
    log,
    `${line(11, 'SyntaxError')}  at parse()\n${line(12, 'state snapshot')}${line(13)}`,
  );
  await sees(13);
});

test('waits for a missing file, and says so once', async () => {
  const dir = scratchDir();
  const { sees, warnings } = await follow(dir);
  logIn(dir);
  await sees(10);
  expect(warnings).toEqual([expect.stringMatching(/Cannot follow .*debug\.log/)]);
});

test('a restart keeps ids and its place', async () => {
  const dir = scratchDir();
  const log = logIn(dir);
  const first = await follow(dir);
  appendFileSync(log, line(11, 'saved') + line(12, 'loaded'));
  await first.sees(11, 12);
  await first.stop();
  appendFileSync(log, line(13, 'loaded') + line(14, 'saved'));
  const second = await follow(dir);
  await second.sees(13, 14);
  const ids = (run: typeof first) => run.events().map(({ template }) => template);
  expect(ids(second)).toEqual(ids(first).reverse());
  expect(seriesOf(ids(first)[0]!)).toBe(
    JSON.parse(readFileSync(join(dir, 'logs-a.json'), 'utf8')).series,
  );
});

test('no text leaves the host, where the operator can still look it up', async () => {
  const dir = scratchDir();
  const log = logIn(dir);
  const { sees, frames, events } = await follow(dir);
  appendFileSync(log, line(11, "insert into records values ('Ann', 'measles')"));
  await sees(11);
  expect(JSON.stringify(frames)).not.toMatch(/insert|records|measles/);
  expect(statSync(join(dir, 'logs-a.json')).mode & 0o077).toBe(0);

  const { offset, template } = events()[0]!;
  expect((await runCli(['logs', 'show', log, '--offset', String(offset)])).stdout).toMatch(
    /^ {2}.*step\n> .*measles/,
  );
  expect((await runCli(['logs', 'ids', '--node', 'a', '--state-dir', dir])).stdout).toBe(
    `#${template} info insert into records values *\n`,
  );
});

test('a flood is jumped over and counted', async () => {
  const dir = scratchDir();
  const log = logIn(dir);
  const { frames, events } = await follow(dir);
  appendFileSync(log, line(11, 'x'.repeat(80)).repeat(200_000) + line(12));
  await expect.poll(() => new Date(events().at(-1)?.time ?? 0).getUTCSeconds()).toBe(12);
  expect(events().length).toBeLessThan(50_000);
  expect(frames.reduce((sum, { dropped = 0 }) => sum + dropped, 0)).toBeGreaterThan(100_000);
  expect(frames.every((frame) => frame.events.length <= 500)).toBe(true);
});

test('a damaged state is refused rather than overwritten', async () => {
  const dir = scratchDir();
  writeFileSync(join(dir, 'logs-a.json'), '{"version":');
  await expect(follow(dir)).rejects.toThrow(/logs-a\.json is damaged/);
});
