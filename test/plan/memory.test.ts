import { expect, it } from 'vitest';
import { MemoryWatch } from '../../balancer/health/planning/memory-watch.js';
import { MemoryTrend } from '../../src/plan/memory-trend.js';
import { startHealth } from '../health/harness.js';
import { ManualClock } from '../support/manual-clock.js';
import { noise } from './support.js';

const MINUTE = 60_000;

/** The first warning, in minutes, when memory is read every ten seconds. */
function firstWarning(minutes: number, memoryAt: (minute: number) => number) {
  const trend = new MemoryTrend();
  for (let at = 0; at < minutes * MINUTE; at += 10_000) {
    trend.add({ at, memory: memoryAt(at / MINUTE) });
    const fullAt = trend.fullAt();
    if (fullAt !== undefined) return { at: at / MINUTE, fullAt: fullAt / MINUTE };
  }
  return undefined;
}

it.each([10, 90, 600, 3000])(
  'foretells a leak that fills memory in %i minutes, under garbage collection',
  (full) => {
    const warning = firstWarning(
      full,
      (minute) => 0.4 + (0.6 * minute) / full + 0.02 * ((2 * minute) % 1),
    );
    expect(warning.at).toBeLessThan(0.6 * full);
    expect(warning.fullAt / full).toBeGreaterThan(0.9);
    expect(warning.fullAt / full).toBeLessThan(1.1);
  },
);

const jitter = noise(0.01);

it.each<[string, (minute: number) => number]>([
  ['a full but steady host', () => jitter(0.96)],
  [
    'a climb to a level that the host has held before',
    (minute) =>
      minute < 60 ? 0.95 - minute / 300 : Math.min(0.94, 0.75 + Math.max(0, minute - 600) / 300),
  ],
  ['a step', (minute) => jitter(minute < 100 ? 0.7 : 0.93)],
  ['a cache that warms and levels off', (minute) => 0.9 - 0.7 * Math.exp(-minute / 20)],
  ['a sawtooth', (minute) => 0.7 + 0.2 * ((minute / 2) % 1)],
  ['growth that is weeks from the limit', (minute) => 0.75 + minute / 200_000],
])('does not warn of %s', (_, memoryAt) => {
  expect(firstWarning(1500, memoryAt)).toBeUndefined();
});

it('warns, eases traffic off as the limit nears, and lets go after a restart', async () => {
  const clock = new ManualClock();
  const { service: health, store, connect } = await startHealth({ clock });
  const watch = new MemoryWatch({ clock, store, health });
  const agent = await connect('a');
  const report = async (memory: number) => {
    for (let i = 0; i < 2; i++) {
      clock.advance(5000);
      agent.sample(0.5, { memory });
      await agent.settled();
    }
    watch.review(['a', 'b']);
    return health.node('a').signals.penalty;
  };
  const penalties = [];
  for (let minute = 0; minute < 48; minute += 1 / 6)
    penalties.push(await report(0.5 + minute / 100));

  expect(watch.describe('a')).toMatch(/^is using 98% .* in about \d+ (s|min)$/);
  expect((watch.fullAt('a') - clock.wall()) / MINUTE).toBeCloseTo(2, 0);
  expect(penalties[30 * 6]).toBe(0);
  expect(penalties[42 * 6]).toBeGreaterThan(0.3);
  expect(penalties.at(-1)).toBeGreaterThan(0.7);
  expect(health.node('b').signals.penalty).toBe(0);

  expect(await report(0.3)).toBe(0);
  expect(watch.describe('a')).toBeUndefined();
});
