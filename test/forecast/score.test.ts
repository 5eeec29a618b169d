import { expect, it } from 'vitest';
import {
  measureErrors,
  naiveForecasts,
  qualityOf,
  segmentEnds,
  segmentError,
} from '../../src/forecast/score.js';

it('averages over origins and steps, without zeros in percentages or unmeasured values', () => {
  const errors = measureErrors(
    Float64Array.of(9, 2, 4, 0, NaN),
    [1, 3],
    [
      [3, 1],
      [2, 100],
    ],
  );
  expect(errors).toEqual({
    mae: 2,
    mse: 14 / 3,
    rmse: Math.sqrt(14 / 3),
    mape: 62.5,
    rmspe: 100 * Math.sqrt((0.5 ** 2 + 0.75 ** 2) / 2),
  });
});

it('takes the naive forecast from known values, even when the horizon outruns the period', () => {
  const values = Float64Array.of(1, 2, 3, 4, 5, 6, 7, 8);
  expect([...naiveForecasts(values, [4], 4, 3)[0]]).toEqual([2, 3, 4, 2]);
  expect([...naiveForecasts(values, [4], 2)[0]]).toEqual([4, 4]);
});

it('weighs Q by 0.6, 0.2 and 0.2', () => {
  const naive = { rmse: 3, mae: 3, mape: 3, mse: 9, rmspe: 3 };
  expect(qualityOf(naive, naive)).toBe(1);
  expect(qualityOf({ ...naive, rmse: 1, mae: 0 }, naive)).toBeCloseTo(0.6 * 0.5 + 0.2);
});

it('weighs segment errors by length, and forgives errors that cancel within a segment', () => {
  expect(segmentEnds(2, 8)).toEqual([2, 4, 8]);
  const forecast = [1, -1, 1, 1, 2, 2, 2, 2];
  expect(segmentError(new Float64Array(8), [0], [forecast], [2, 4, 8])).toBe((2 * 1 + 4 * 4) / 8);
});
