import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { EntryReader } from '../../src/logs/reading/entry-reader.js';
import { LEVELS } from '../../src/logs/reading/level.js';
import { LineSplitter } from '../../src/logs/reading/line-splitter.js';
import { parseLine } from '../../src/logs/reading/parse-line.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { runCli, scratchDir } from '../support/cli.js';
import { fuzzing } from '../support/fuzzing.js';

const fixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}.txt`, import.meta.url), 'utf8');
const entriesOf = (text: string) =>
  new EntryReader().read(new LineSplitter().push(Buffer.from(`${text}\n`)));
const clockOf = (time?: number) => time && new Date(time).toISOString().slice(11, 23);

test.each(['docker-json', 'journald-json', 'logfmt', 'nested-json'])(
  '%s gives three templates, with times and levels',
  async (name) => {
    const path = join(scratchDir(), 'node.log');
    writeFileSync(path, fixture(name));
    const { stdout } = await runCli(['logs', 'templates', path, '--text']);
    expect(
      stdout
        .trim()
        .split('\n')
        .map((row) => JSON.parse(row)),
    ).toEqual(
      [
        ['info', 'Chain head was updated'],
        ['info', 'Looking for peers'],
        ['fatal', 'Failed to write block to disk'],
      ].map(([level, words], i) => ({
        line: i + 1,
        template: i + 1,
        time: `2024-03-01T10:00:0${i}.000Z`,
        level,
        text: expect.stringContaining(words!),
      })),
    );
  },
);

test.each([
  [
    'levels',
    [
      [undefined, 'info'],
      [undefined, 'info'],
      [undefined, 'warn'],
      ['10:00:00.123', 'info'],
      ['10:00:01.123', 'error'],
    ],
  ],
  [
    'levels-timed',
    [
      ['10:00:00.000', 'info'],
      ['10:00:01.001', 'error'],
      ['10:00:02.000', undefined],
      ['10:00:03.042', 'error'],
      ['10:00:04.000', 'error'],
    ],
  ],
])('%s are read', (name, expected) => {
  expect(entriesOf(fixture(name)).map(({ time, level }) => [clockOf(time), level])).toEqual(
    expected,
  );
});

const NODE_LINES = [
  ['geth', 'WARN [03-01|10:00:00.123] Disk is slow   free=3', 'warn'],
  ['reth', '2024-03-01T10:00:00.123456Z  WARN reth::cli: Disk is slow free=3', 'warn'],
  ['CometBFT', 'E[2024-03-01|10:00:00.123] Disk is slow module=state', 'error'],
  [
    'CometBFT JSON',
    '{"_msg":"Disk is slow","level":"error","ts":"2024-03-01T10:00:00.123Z"}',
    'error',
  ],
  ['bitcoind', '2024-03-01T10:00:00.123456Z [net:warning] Disk is slow', 'warn'],
  ['Solana', '[2024-03-01T10:00:00.123456789Z ERROR solana_core::replay] Disk is slow', 'error'],
  ['Lisk', '2024-03-01T10:00:00.123Z WARN host engine 812 Disk is slow', 'warn'],
  [
    'Lisk JSON',
    '{"name":"lisk","level":40,"msg":"Disk is slow","time":"2024-03-01T10:00:00.123Z"}',
    'warn',
  ],
  [
    'Elastic',
    '{"@timestamp":"2024-03-01T10:00:00.123Z","log":{"level":"warn"},"message":"Disk is slow"}',
    'warn',
  ],
  [
    'OpenTelemetry',
    '{"timeUnixNano":"1709287200123000000","severityText":"WARN","body":"Disk is slow"}',
    'warn',
  ],
  ['a CSV row', '"2024-03-01T10:00:00.123Z";"warn";"Disk is slow"', 'warn'],
  ['no-break spaces', '2024-03-01\u00a010:00:00.123\u00a0WARN Disk is slow', 'warn'],
] as const;

const WRAPPERS: Record<string, (line: string) => string> = {
  nothing: (line) => line,
  Docker: (line) =>
    JSON.stringify({ log: `${line}\n`, stream: 'stderr', time: '2024-03-01T10:00:01Z' }),
  CRI: (line) => `2024-03-01T10:00:01.000000000Z stderr F ${line}`,
  journald: (MESSAGE) =>
    JSON.stringify({ __REALTIME_TIMESTAMP: '1709287201000000', PRIORITY: '6', MESSAGE }),
  syslog: (line) => `Mar  1 10:00:01 ward node[812]: ${line}`,
  'syslog RFC 5424': (line) => `<30>1 2024-03-01T10:00:01Z ward node 812 - - ${line}`,
  'docker compose': (line) => `node-1  | ${line}`,
  'docker compose, with a container name': (line) => `geth  | ${line}`,
  kubectl: (line) => `[pod/node-0/geth] ${line}`,
  pm2: (line) => `0|asch     | ${line}`,
  Loki: (line) => JSON.stringify({ labels: {}, line, timestamp: '2024-03-01T10:00:01Z' }),
  CSV: (line) => `2024-03-01 10:00:01,"${line.replaceAll('"', '""')}"`,
};

test.each(NODE_LINES)('%s is read alike inside each wrapper', (_, line, level) => {
  const { message } = parseLine(line);
  expect(message).toContain('Disk is slow');
  for (const [wrapper, wrap] of Object.entries(WRAPPERS)) {
    const parsed = parseLine(wrap(line));
    expect([wrapper, clockOf(parsed.time), parsed.level, parsed.message]).toEqual([
      wrapper,
      '10:00:00.123',
      level,
      message,
    ]);
  }
});

test.each(Object.entries(WRAPPERS))('a stack trace inside %s stays one entry', (_, wrap) => {
  const lines = [
    '2024-03-01 10:00:00 ERROR failed',
    '    at save (a.js:1)',
    '2024-03-01 10:00:01 INFO next',
  ];
  expect(entriesOf(lines.map(wrap).join('\n')).map(({ line }) => line)).toEqual([1, 3]);
});

test('a damaged record, or one padded with NULs, is not lost', () => {
  const [first, second, third] = fixture('nested-json').split('\n');
  const entries = entriesOf(`\0\0${first}\n${second} junk\n${first}\n${third!.slice(0, 12)}`);
  expect(entries.map(({ level }) => level)).toEqual(['info', 'info', 'info', undefined]);
});

test('no line makes reading or mining throw, or gives a time that is not a date', () => {
  const samples = NODE_LINES.flatMap(([, line]) =>
    Object.values(WRAPPERS).map((wrap) => wrap(line)),
  );
  const junk = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 6 }),
    fc.constantFrom(
      '"',
      '\\',
      '{"',
      '}',
      '[',
      '=',
      ' ',
      '\x1b[',
      '9'.repeat(20),
      '-1',
      '1e999',
      'null',
      '[1,2]',
      '"__proto__":',
    ),
    fc.json(),
  );
  const edit = fc.tuple(fc.nat(160), fc.nat(12), junk);
  const line = fc
    .tuple(fc.constantFrom(...samples), fc.array(edit, { maxLength: 4 }))
    .map(([sample, edits]) =>
      edits.reduce(
        (text, [at, cut, added]) => text.slice(0, at) + added + text.slice(at + cut),
        sample,
      ),
    );
  const record = fc
    .dictionary(
      fc.constantFrom('time', 'level', 'msg', 'log', 'fields', 'PRIORITY'),
      fc.jsonValue(),
    )
    .map((fields) => JSON.stringify(fields));
  fc.assert(
    fc.property(fc.array(fc.oneof(line, record), { maxLength: 8 }), (lines) => {
      const miner = new TemplateMiner();
      for (const { message, time, level } of entriesOf(lines.join('\n'))) {
        expect(new Date(time ?? 0).getTime()).toBe(time ?? 0);
        expect([...LEVELS, undefined]).toContain(level);
        const id = miner.add(message, level);
        expect(miner.add(message, level)).toBe(id);
      }
    }),
    fuzzing(500),
  );
}, 900_000);
