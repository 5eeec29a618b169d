import { appendFileSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { WriteJournal, type JournalEntry } from '../../balancer/proxy/writes/journal.js';
import { seededRandom } from '../../src/random.js';
import { scratchDir } from '../support/cli.js';

const entry = (transaction: string): JournalEntry => ({
  ...{ state: 'pending', pool: 'main', ledger: 'main', transaction, requestId: 'request-1' },
  ...{ route: 'send', client: null, node: 'a', acknowledgedAt: 1, sentAt: 1, reason: null },
});

function open(dir = scratchDir()) {
  const problems: string[] = [];
  const journal = new WriteJournal(dir, (problem) => problems.push(problem));
  onTestFinished(() => journal.close());
  const ids = () => journal.entries.map(({ transaction }) => transaction);
  return { journal, dir, problems, ids, file: join(dir, 'writes.jsonl') };
}

test('cut at any byte, it gives what was synced before that, and can be added to', async () => {
  const { journal, dir, file } = open();
  const random = seededRandom(1);
  const synced: { size: number; entries: JournalEntry[] }[] = [];
  for (let step = 0; step < 30; step++) {
    const chosen = entry(`é-${Math.floor(random() * 8)}`);
    if (step > 0 && random() < 0.3) journal.remove(chosen);
    else void journal.save(chosen);
    await journal.flush();
    synced.push({ size: statSync(file).size, entries: journal.entries });
  }
  const whole = readFileSync(file);
  for (let trial = 0; trial < 30; trial++) {
    const first = synced[0]!.size;
    const size = first + Math.floor(random() * (whole.length - first));
    writeFileSync(file, whole.subarray(0, size));
    const cut = open(dir);
    const { entries } = synced.findLast((one) => one.size <= size)!;
    expect([cut.journal.entries, cut.problems]).toEqual([entries, []]);
    await cut.journal.save(entry('next'));
    expect(open(dir)).toMatchObject({
      journal: { entries: [...entries, entry('next')] },
      problems: [],
    });
  }
});

test('damage is reported once, the rest is read, and the file is kept', async () => {
  const { journal, dir, file } = open();
  await journal.save(entry('a'));
  appendFileSync(file, '\0\0\0\n');
  await journal.save(entry('b'));
  const damaged = open(dir);
  expect([damaged.ids(), damaged.problems]).toEqual([
    ['a', 'b'],
    [expect.stringMatching(/damaged/)],
  ]);
  await damaged.journal.flush();
  expect(readdirSync(dir).filter((name) => name.includes('unreadable'))).toHaveLength(1);
  const next = open(dir);
  expect([next.ids(), next.problems]).toEqual([['a', 'b'], []]);
});

test('it is private, and its size follows the writes that it still holds', async () => {
  const { journal, dir, file } = open();
  await journal.save(entry('kept'));
  for (let round = 0; round < 10; round++) {
    const entries = Array.from({ length: 3000 }, (_, index) => entry(`${round}-${index}`));
    await Promise.all(entries.map((one) => journal.save(one)));
    for (const one of entries) journal.remove(one);
  }
  await journal.flush();
  expect(readFileSync(file, 'utf8').split('\n').length).toBeLessThan(25_000);
  expect([open(dir).ids(), statSync(file).mode & 0o777]).toEqual([['kept'], 0o600]);
});
