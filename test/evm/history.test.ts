import { expect, test } from 'vitest';
import { runHistory } from '../../bench/history/run-history.js';
import { cosmosDialect, evmDialect, startMockSubject } from '../../bench/mock-nodes/subjects.js';

const BLOCK_TIME = 500;

test.concurrent.for([
  { chain: 'evm', dialect: evmDialect },
  { chain: 'rest', dialect: cosmosDialect },
])('$chain keeps the guarantees through every fault', { timeout: 300_000 }, async ({ dialect }) => {
  const subject = await startMockSubject(dialect, BLOCK_TIME);
  const report = await runHistory(subject, {
    seed: 1,
    clients: 4,
    restMs: 10,
    isDone: ({ faults }) => faults >= subject.faults.length,
  });
  expect(report.violations.slice(0, 5)).toEqual([]);
  expect(report.uncachedReads).toBeGreaterThan(30);
  expect(Math.min(report.restarts, report.falls)).toBeGreaterThan(0);
});
