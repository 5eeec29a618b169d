import { expect, test } from 'vitest';
import { BALANCE } from '../support/asch-pool.js';
import { FLAWLESS, SIDE, startLivePool, startPool } from './live-pool.js';

const RECORDS = `GET ${SIDE}/records/:patient`;
const pool = { routes: [{ match: RECORDS, deterministic: true }] };

test('a node that alters one record in a hundred is found, and returns once it is mended', async () => {
  // A larger share than the default only shortens the search.
  const { b, ask, stateOf, events } = await startPool({ pool: { ...pool, spotChecks: 1 } });
  b.faults = { alters: (patient) => patient === 'patient-42' };
  let next = 0;
  const readTen = () =>
    Promise.all(
      Array.from({ length: 7 }, () => ask(`${SIDE}/records/patient-${(next += 37) % 100}`)),
    );
  await expect
    .poll(async () => (await readTen(), stateOf('b', 'records')), { timeout: 280_000 })
    .toBe('quarantined');
  const [event] = events('disagreement');
  expect(event).toMatchObject({ node: 'b', message: expect.stringContaining(RECORDS) });
  expect(JSON.stringify(event)).not.toContain('patient-42');

  b.faults = {};
  await expect.poll(() => stateOf('b', 'records'), { timeout: 50_000 }).toBe('healthy');
}, 340_000);

test('a dispute waits until a third node is at the same block', async () => {
  const { b, c, ask, stateOf, arrivals, events } = await startPool({
    pool: { ...pool, spotChecks: 1 },
  });
  const path = `${SIDE}/records/patient-1`;
  c.records.lag(1);
  await expect.poll(() => stateOf('c', 'records')).not.toBe('healthy');
  b.faults = { alters: () => true };
  let asked = 0;
  while (arrivals(path).length === asked) await ask(path).then(() => asked++);
  expect(events('disagreement')).toEqual([]);

  c.records.heal();
  await expect.poll(() => stateOf('b', 'records')).toBe('quarantined');
});

test('a route that needs agreement never gives the altered record', async () => {
  const { b, ask } = await startPool({ pool: { routes: [{ match: RECORDS, agree: 2 }] } });
  b.faults = { alters: () => true };
  const replies = await Promise.all(
    Array.from({ length: 30 }, (_, at) => ask(`${SIDE}/records/p${at}`)),
  );
  expect(replies.map(({ json }) => json.entries)).toEqual(Array(30).fill([]));
});

test('healthy nodes raise no alarm while records and transfers keep coming', async () => {
  const live = await startLivePool({ pool: { ...pool, spotChecks: 1 } });
  const paths = [
    `${SIDE}/records/patient-1`,
    `${SIDE}/transactions`,
    BALANCE,
    '/api/v2/accounts/A1',
  ];
  const readers = paths.map((path) => live.keepReading(path));
  for (let block = 1; block <= 12; block++) {
    await Promise.all([live.addNote(`${block}`), live.transfer(block), live.blocks(1)]);
  }
  let reads = 0;
  for (const reader of readers) {
    const seen = await reader.stop();
    expect(seen).toMatchObject(FLAWLESS);
    reads += seen.count;
  }
  expect(paths.flatMap((path) => live.arrivals(path)).length).toBeGreaterThan(reads + 10);
  expect(live.eventKinds().filter((kind) => /disagreement|lost|reorg/.test(kind))).toEqual([]);
});
