import { expect, it } from 'vitest';
import { startBitcoinSubject } from '../../bench/bitcoin/subject.js';
import { runHistory } from '../../bench/history/run-history.js';
import { needProgram } from '../support/programs.js';

it(
  'keeps the guarantees on real peers that lag, split and die',
  { timeout: 300_000 },
  async (context) => {
    needProgram('litecoind', context);
    const subject = await startBitcoinSubject(600);
    const report = await runHistory(subject, {
      seed: 1,
      clients: 6,
      restMs: 10,
      isDone: ({ faults }) => faults >= subject.faults.length,
    });
    expect(report.violations.slice(0, 5)).toEqual([]);
    expect(report.uncachedReads).toBeGreaterThan(200);
    expect(Math.min(report.writes, report.falls)).toBeGreaterThan(0);
  },
);
