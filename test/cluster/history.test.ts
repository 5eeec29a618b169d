import { expect } from 'vitest';
import { startAschSubject } from '../../bench/history/asch-subject.js';
import { runHistory } from '../../bench/history/run-history.js';
import { startStore, storeTest } from './group.js';

const BLOCK_TIME = 1000;
const FAULTS = /all but one|late|the chain rolls back/;

storeTest(
  'the guarantees hold over three balancers while one is killed',
  { timeout: 300_000 },
  async () => {
    const { url } = await startStore();
    const subject = await startAschSubject(BLOCK_TIME);
    const faults = subject.faults.filter(({ name }) => FAULTS.test(name));
    const report = await runHistory(
      { ...subject, faults },
      {
        seed: 1,
        balancers: 3,
        clients: 12,
        config: { cluster: { url, timeout: '10s' } },
        isDone: ({ episodes }) => episodes >= faults.length,
      },
    );
    expect(report.violations.slice(0, 5)).toEqual([]);
    expect(report.uncachedReads).toBeGreaterThan(200);
    expect(Math.min(report.kills, report.falls)).toBeGreaterThan(0);
  },
);
