import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { LineSplitter, MAX_LINE_BYTES } from '../../src/logs/reading/line-splitter.js';
import { parseLine } from '../../src/logs/reading/parse-line.js';
import { readEntries } from '../../src/logs/reading/read-entries.js';
import { scratchDir } from '../support/cli.js';

const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');

async function entriesOf(content: string | Buffer, name = 'node.log') {
  const path = join(scratchDir(), name);
  writeFileSync(path, content);
  const entries = [];
  for await (const batch of readEntries(path)) entries.push(...batch);
  return entries;
}

describe('timestamps', () => {
  const year = new Date().getUTCFullYear();
  test.each([
    ['2027-01-02 09:19:20.06 <info> blocks.js:827 () x', '2027-01-02T09:19:20.060', 'info'],
    ['2027-01-02 09:19:20.100 <info> blocks.js:827 () x', '2027-01-02T09:19:21.000', 'info'],
    ['2027-01-02 09:19:20.100 INFO x', '2027-01-02T09:19:20.100', 'info'],
    ['2027-01-02T11:08:50+0200 <warn> blocks.js:606 () x', '2027-01-02T09:08:50.000', 'warn'],
    ['log 2027-01-02 09:08:50 077 blocks.js:898 x', '2027-01-02T09:08:50.077', 'info'],
    [
      '{"level":"error","message":"x","timestamp":"2027-01-02 09:21:10 164"}',
      '2027-01-02T09:21:10.164',
      'error',
    ],
    ['{"level":50,"time":1798880930077,"msg":"x"}', '2027-01-02T09:08:50.077', 'error'],
    [
      '{"t":"2027-01-02T09:08:50.077123Z","lvl":"eror","msg":"x"}',
      '2027-01-02T09:08:50.077',
      'error',
    ],
    ['t=2027-01-02T09:08:50+0000 lvl=dbug msg=x', '2027-01-02T09:08:50.000', 'debug'],
    ['\x1b[32mINFO \x1b[0m[05-11|20:34:47.123] x', `${year}-05-11T20:34:47.123`, 'info'],
    ['2027-01-02 09:08:50,077 WARNING x', '2027-01-02T09:08:50.077', 'warn'],
    ['2027-01-02 09:08:50 PM INFO x', '2027-01-02T21:08:50.000', 'info'],
    ['1/2/2027 12:08:50 AM INFO x', '2027-01-02T00:08:50.000', 'info'],
    ['02.01.2027 09:08:50,077 WARN x', '2027-01-02T09:08:50.077', 'warn'],
    ['02 Jan 09:08:50 | x', `${year}-01-02T09:08:50.000`, undefined],
    ['081109 203615 148 INFO x', '2008-11-09T20:36:15.000', 'info'],
    ['17/06/09 20:10:40 INFO x', '2017-06-09T20:10:40.000', 'info'],
    ['20171223-22:15:29:6|x', '2017-12-23T22:15:29.006', undefined],
    ['Jul  7 08:09:10 host x', `${year}-07-07T08:09:10.000`, undefined],
    ['[Sun Dec 04 04:47:44 2005] [error] x', '2005-12-04T04:47:44.000', 'error'],
    ['192.0.2.1 - - [10/Oct/2000:13:55:36 -0700] "GET /"', '2000-10-10T20:55:36.000', undefined],
    ['1798880930.077 x', '2027-01-02T09:08:50.077', undefined],
  ])('%j', (line, iso, level) => {
    const parsed = parseLine(line);
    expect([new Date(parsed.time!).toISOString(), parsed.level]).toEqual([`${iso}Z`, level]);
  });

  test.each([
    "  created: '2027-01-02T09:08:50Z',",
    'connection from 192.0.2.1 () at Wed Jul 27 10:59:53 2005',
    '2027-13-45 99:99:99 x',
    '01/02/2027 09:08:50 x',
  ])('none heads %j', (line) => expect(parseLine(line).time).toBeUndefined());
});

describe('entries', () => {
  test.each(['asch-1.3-console', 'asch-1.3-file', 'asch-1.4', 'asch-1.5', 'side-chain'])(
    '%s has one per prefixed line, and loses none',
    async (name) => {
      const text = fixture(name);
      const entries = await entriesOf(text);
      expect(entries).toHaveLength(text.match(/^(2027|\{"level|[a-z]+ 2027)/gm)!.length);
      expect(entries.every(({ time, level }) => time && level)).toBe(true);
      expect(entries.map((entry) => entry.text).join('\n')).toBe(
        text.replace(/ +$/gm, '').trimEnd(),
      );
    },
  );

  test('each line is one where most have no timestamp', async () => {
    const entries = await entriesOf('start\n2027-01-02 09:08:50 odd one\n\n  step\nstep\nend');
    expect(entries.map(({ line, time }) => [line, time])).toEqual(
      [1, 2, 4, 5, 6].map((line) => [line, undefined]),
    );
  });

  test('a byte-order mark, other line ends and gzip change nothing', async () => {
    const gist = async (...file: Parameters<typeof entriesOf>) =>
      (await entriesOf(...file)).map(({ line, time, text }) => [line, time, text]);
    const text = fixture('asch-1.5');
    expect(await gist(`\ufeff${text.replaceAll('\n', '\r\n')}`)).toEqual(await gist(text));
    expect(await gist(text.replaceAll('\n', '\r'))).toEqual(await gist(text));
    expect(await gist(gzipSync(text), 'node.log.GZ')).toEqual(await gist(text));
  });

  test('an entry that spans two chunks stays whole', async () => {
    const entries = await entriesOf('2027-01-02 09:08:50 object {\n  a: 1 }\n'.repeat(20_000));
    expect(entries.filter(({ text }) => text.endsWith('}'))).toHaveLength(20_000);
  });

  test('UTF-16, a JSON array and cut gzip are refused by name', async () => {
    await expect(entriesOf('[\n  {\n    "message": "x"\n  }\n]')).rejects.toThrow(/one JSON array/);
    await expect(entriesOf(Buffer.from('\ufeffhello\n', 'utf16le'))).rejects.toThrow(/not UTF-8/);
    await expect(entriesOf(gzipSync(fixture('asch-1.5')).subarray(0, 99), 'a.gz')).rejects.toThrow(
      /Cannot read .*a\.gz/,
    );
  });
});

test('lines and offsets do not depend on where chunks end', () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '病', '\t') });
  fc.assert(
    fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, size) => {
      const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
      const splitter = new LineSplitter();
      const found = [];
      for (let i = 0; i < bytes.length; i += size)
        found.push(...splitter.push(bytes.subarray(i, i + size)));
      expect(found.map(({ text }) => text)).toEqual(lines.map((text) => text.trimEnd()));
      for (const { offset, text } of found)
        expect(bytes.toString('utf8', offset).startsWith(text)).toBe(true);
    }),
    { seed: 1 },
  );
});

test('an endless line is cut, and the next keeps its offset', () => {
  const splitter = new LineSplitter();
  for (let i = 0; i < 10; i++) splitter.push(Buffer.alloc(10_000, 'x'));
  const [long, next] = splitter.push(Buffer.from('\nnext\n'));
  expect([long!.text.length, next!.offset]).toEqual([MAX_LINE_BYTES, 100_001]);
});
