import { expect, it } from 'vitest';
import { outlook } from '../../src/plan/outlook.js';
import { START } from '../forecast/support.js';

const HOUR = 3_600_000;
const rollupsOf = (hours: number, residualAt: (hour: number) => number) =>
  Array.from({ length: hours * 12 }, (_, i) => ({
    at: START + i * 300_000,
    residual: residualAt(i / 12),
  }));
const officeHours = (hour: number) => (hour % 24 >= 9 && hour % 24 < 17 ? 0.15 : 0.9);

it('sees the morning rush coming while the node is still idle, despite missing rollups', () => {
  const hours = 5 * 24 + 6;
  const rollups = rollupsOf(hours, officeHours).filter((_, i) => i % 7 > 0 && (i < 500 || i > 600));
  const expected = outlook(rollups, START + hours * HOUR);
  expect(Math.min(...expected.slice(0, 3))).toBeGreaterThan(0.8);
  expect(Math.max(...expected.slice(3))).toBeLessThan(0.3);
});

it('carries a steady decline on, and stops at zero', () => {
  const expected = outlook(
    rollupsOf(48, (hour) => 1 - hour / 50),
    START + 48 * HOUR,
  );
  expect(expected[0]).toBeCloseTo(0.03, 2);
  expect(expected[5]).toBe(0);
});

it('repeats the level when history is short, and says nothing when it is stale', () => {
  const rollups = [{ at: START, residual: 0.6 }];
  expect(outlook(rollups, START + 300_000)).toEqual(new Array(6).fill(0.6));
  expect(outlook(rollups, START + 2 * HOUR)).toBeUndefined();
  expect(outlook([], START)).toBeUndefined();
});

it('ignores rollups from after now', () => {
  const rollups = rollupsOf(100, officeHours);
  const now = START + 80 * HOUR;
  expect(outlook(rollups, now)).toEqual(outlook(rollups.slice(0, 80 * 12), now));
});
