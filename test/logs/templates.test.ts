import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_SHAPES, OVERFLOW, TemplateMiner } from '../../src/logs/templates/template-miner.js';
import { fingerprint, tokenize } from '../../src/logs/templates/tokens.js';

function countTemplates(messages: string[]) {
  const miner = new TemplateMiner();
  return new Set(messages.map((message) => miner.add(message)).map((id) => miner.resolve(id))).size;
}

const word = (n: number) =>
  `z${[...String(n)].map((digit) => 'qrstuvwxyz'[Number(digit)]).join('')}`;

test.each([
  ['numbers and hashes', ['Forged id: 9fa3, height: 4', 'Forged id: ffffffff, height: 51']],
  [
    'paths and queries',
    ['GET /api/system from 192.0.2.1', 'GET /api/blocks?order=desc&by=id from example.org'],
  ],
  ['lists of any length', ['delete blk_1', 'delete blk_1 blk_2 blk_3']],
  ['quoted records', ["insert values ('Ann', 'flu')", "insert values ('O''Hara', 'a broken arm')"]],
  [
    'a word that keeps changing',
    ['ann', 'bob', 'cy', 'dee'].map((name) => `session opened for user ${name}`),
  ],
  [
    'near duplicates',
    ['sync with peer finished at height 4', 'sync with peer 7 finished at height 4'],
  ],
  [
    'an optional measurement',
    ['Imported new segment number=4', 'Imported new segment number=5 age=3m'],
  ],
  ['an optional aside', ['peer left the pool', 'peer (a light client) left the pool [retry soon]']],
  [
    'a value of several words',
    ['admitted patient name=Ann, ward=3', 'admitted patient name=Bob van Dyke, ward=4'],
  ],
  [
    'names of any length',
    ['Ann', 'Bob Smith', 'Cy De Vere'].map((name) => `record opened by ${name} today`),
  ],
  ['a short message', 'abcdef'.split('').map((name) => `loading module x${name}`)],
  [
    'an address with no digit',
    ['A7NkB', 'AFNkBYUZdKBPEKUNppnvYeoeDfFmcWEoU'].map((id) => `forging on account ${id}`),
  ],
  [
    'lists of records',
    ['known peers host: 1 port: 2', 'known peers host: 1 port: 2 host: 3 port: 4'],
  ],
])('one template despite %s', (_, messages) => expect(countTemplates(messages)).toBe(1));

test.each([
  [
    'outcomes',
    ['BEGIN', 'SUCCESS', 'FAILED'].map((state) => `index.js:1 ${state} commitBlock at height = 4`),
  ],
  ['verbs', ['Started', 'Paused', 'Resumed'].map((verb) => `VM ${verb} (Lifecycle Event)`)],
  ['levels', ['info', 'warn', 'error'].map((level) => `<${level}> the peer list is empty`)],
  ['outcomes in an aside', ['ok', 'failed'].map((state) => `sync with peer (${state})`)],
  ['bare event codes', ['E5', 'E22', 'E11']],
])('%s stay apart', (_, messages) => expect(countTemplates(messages)).toBe(messages.length));

test('a saved miner keeps its ids, even where they would now merge', () => {
  const first = new TemplateMiner();
  const messages = ['ann', 'bob'].map((name) => `session opened for user ${name}`);
  const ids = messages.map((message) => first.add(message));
  const second = new TemplateMiner(first.save(), true);
  expect(second.add('session opened for user cy')).toBe(ids[0]);
  expect(messages.map((message) => second.add(message))).toEqual(ids);
});

test('a rewording is like the old template, unless it reports another outcome', () => {
  const miner = new TemplateMiner();
  const old = miner.add('<info> block saved to the database');
  expect(miner.like(miner.add('<info> block saved to the main database'))).toBe(old);
  expect(miner.like(miner.add('<info> block not saved to the database'))).toBeUndefined();
});

test('the table stops growing, and known lines keep their ids', () => {
  const miner = new TemplateMiner();
  const ids = Array.from({ length: MAX_SHAPES + 10 }, (_, i) => miner.add(`${word(i)}ing`));
  expect([miner.size, ids.at(-1), miner.add(`${word(7)}ing`)]).toEqual([MAX_SHAPES, OVERFLOW, 8]);
});

test('messages that share a fingerprint share their tokens', () => {
  const piece = fc.oneof(
    fc.constantFrom('saved', 'user', ' ', ' ', '=', ':', "'", '"', '('),
    fc.constant(undefined),
  );
  const value = fc.constantFrom('1', '0x2f', 'blk_77', '10.0.0.1', 'a/b');
  fc.assert(
    fc.property(fc.array(piece), value, value, (pieces, a, b) => {
      const [first, second] = [a, b].map(
        (each) => `log line here ${pieces.map((text) => text ?? each).join('')}`,
      );
      expect(fingerprint(first!)).toBe(fingerprint(second!));
      expect(tokenize(first!)).toEqual(tokenize(second!));
    }),
    { seed: 1 },
  );
});
