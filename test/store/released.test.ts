import { copyFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { History } from '../../src/store/history.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { scratchDir } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';

const START = Date.UTC(2027, 0, 1);
const load = { cpu: 0.25, memory: 0.75 };
/** What release 0.1.0 was given to store. */
const STORED = {
  nodes: ['a', 'b'],
  samples: [0, 100, 200, 300].map((second) => ({
    type: 'sample',
    at: START + 1000 * second,
    ...load,
    residual: second / 400,
  })),
  rollups: [
    { at: START, count: 3, ...load, residual: 0.25 },
    { at: START + 300_000, count: 1, ...load, residual: 0.75 },
  ],
  events: [
    {
      at: START + 1000,
      kind: 'fork',
      message: 'b is on a fork',
      pool: 'main',
      ledger: 'main',
      node: 'b',
    },
    { at: START, kind: 'reload', message: 'The config was reloaded' },
  ],
  state: [1, 2, 3],
};

function contents(dataDir: string) {
  const history = History.open(dataDir);
  const all = {
    nodes: history.nodes(),
    samples: history.samples('b'),
    rollups: history.rollups('b'),
    events: history.events(),
    state: [...history.state('./module.js', 'a')],
  };
  history.close();
  return all;
}

test('a database of schema 1 is read whole, before and after it is migrated', async () => {
  const dataDir = scratchDir();
  copyFileSync(
    join(import.meta.dirname, '../fixtures/released/schema-1.db'),
    join(dataDir, 'chainvane.db'),
  );
  expect(contents(dataDir)).toStrictEqual(STORED);

  const clock = new ManualClock(START + 400_000);
  const store = await HistoryStore.open({ dataDir, clock, onProblem: expect.unreachable });
  const nodes = [{ name: 'a', requests: 40, busy: 2 }];
  const counts = { pool: 'main', at: START + 5000, seconds: 20, requests: 60, nodes };
  await store.call('addTraffic', [counts, counts]);
  expect(await store.call('demand', 'main', 0)).toEqual([{ at: START, rate: 3 }]);
  expect(await store.call('usage', 'a', 0)).toEqual([{ at: START, cpu: 0.25, rate: 2, busy: 0.1 }]);
  const sample = {
    type: 'sample',
    at: START + 400_000,
    ...load,
    residual: 0.5,
    available: 0.7,
  } as const;
  store.addSample('b', sample);
  await store.close();
  expect(contents(dataDir)).toStrictEqual({ ...STORED, samples: [...STORED.samples, sample] });
});

test('demand and traffic are deleted with the rollups', async () => {
  const dataDir = scratchDir();
  copyFileSync(
    join(import.meta.dirname, '../fixtures/released/schema-1.db'),
    join(dataDir, 'chainvane.db'),
  );
  const store = await HistoryStore.open({
    dataDir,
    clock: new ManualClock(),
    onProblem: expect.unreachable,
  });
  const nodes = [{ name: 'a', requests: 40, busy: 2 }];
  await store.call('addTraffic', [{ pool: 'main', at: START, seconds: 60, requests: 60, nodes }]);
  await store.call('tidy', START + 1e7, { samples: 1e6, rollups: 1e6, events: 1e6 });
  expect(await store.call('demand', 'main', 0)).toEqual([]);
  await store.close();
  const history = History.open(dataDir);
  expect(history.nodes()).toEqual([]);
  history.close();
});
