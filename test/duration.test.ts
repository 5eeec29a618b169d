import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from '../src/duration.js';

test.each([
  ['250ms', 250],
  ['10s', 10_000],
  ['1.5 H', 5_400_000],
  ['10', undefined],
  ['-1s', undefined],
  ['1constructor', undefined],
])('%s is %s ms', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test('long durations are rounded to a readable unit', () => {
  expect([40, 9_400, 600_000].map(formatDuration)).toEqual(['40 ms', '9 s', '10 min']);
});
