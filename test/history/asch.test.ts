import { expect, test } from 'vitest';
import { startAschSubject } from '../../bench/history/asch-subject.js';
import { runHistory } from '../../bench/history/run-history.js';

const BLOCK_TIME = 500;

test.concurrent('the guarantees hold through every fault', { timeout: 300_000 }, async () => {
  const subject = await startAschSubject(BLOCK_TIME);
  const report = await runHistory(subject, {
    seed: 1,
    clients: 8,
    isDone: ({ outages }) => outages.length >= subject.faults.length,
  });
  expect(report.violations.slice(0, 5)).toEqual([]);
  expect(report.uncachedReads).toBeGreaterThan(200);
  expect(Math.min(report.writes, report.restarts, report.falls)).toBeGreaterThan(0);
});

test.concurrent('reads go back in time with the rule off', { timeout: 300_000 }, async () => {
  const subject = await startAschSubject(BLOCK_TIME);
  const faults = subject.faults.filter(({ name }) => name === 'all but one fall behind');
  const { violations } = await runHistory(
    { ...subject, faults },
    { seed: 1, clients: 8, pool: { maxLag: 1_000_000 }, isDone: (_, episodes) => episodes >= 3 },
  );
  expect(violations.map(({ kind }) => kind)).toContain('backwards');
});
