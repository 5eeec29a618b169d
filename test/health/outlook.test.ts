import { expect, test } from 'vitest';
import { NodeHealth } from '../../balancer/health/node-health.js';
import { headroomWarning } from '../../balancer/health/outlook.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { scratchDir } from '../support/cli.js';
import { ManualClock } from '../support/manual-clock.js';
import { startHealth } from './harness.js';

const HOUR = 3_600_000;

test('sees a daily rush coming, from stored history', async () => {
  const [dir, clock] = [scratchDir(), new ManualClock()];
  const store = await HistoryStore.open({ dataDir: dir, clock, onProblem: () => {} });
  store.retention = { samples: HOUR, rollups: 1000 * HOUR, events: HOUR };
  for (let at = clock.wall() - 14 * 24 * HOUR; at < clock.wall(); at += HOUR / 12) {
    const hour = new Date(at).getUTCHours();
    const residual = hour >= 3 && hour < 9 ? 0.05 : 0.7;
    store.addSample('a', { type: 'sample', at, cpu: 0, memory: 0, residual });
  }
  await store.close();

  const { service } = await startHealth({ dir, clock });
  await expect.poll(() => service.node('a').outlook).toHaveLength(6);
  expect(headroomWarning([service.node('a')])).toMatch(/in about 3 h/);
  expect(service.node('b').outlook).toEqual([]);
});

test('weighs nodes by their cores, and does not guess from a minority', () => {
  const node = (cores: number, ...outlook: number[]) =>
    Object.assign(new NodeHealth(), { cores, outlook });
  expect(headroomWarning([node(1, 0), node(8, 0.5)])).toBeUndefined();
  expect(headroomWarning([node(9, 0), node(1, 0.9)])).toMatch(/9% within the hour/);
  expect(headroomWarning([node(1, 0), node(1), node(1)])).toBeUndefined();
  expect(headroomWarning([])).toBeUndefined();
});
