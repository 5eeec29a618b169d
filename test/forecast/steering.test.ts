import { expect, test } from 'vitest';
import { randomStalls, recurringStalls } from '../../bench/balancing/scheduled-situations.js';
import { virtualRace } from '../../bench/virtual/virtual-race.js';

/** The p99 of writes with the default forecaster, as a multiple of that with the last value. */
async function ratioIn(situation) {
  const p99 = async (forecaster: string) => {
    const run = { forecaster, seed: 7, warmUpSeconds: 90, seconds: 200 };
    return (await virtualRace(situation, run)).get('writes')!.p99;
  };
  return (await p99('lof-arima-bp')) / (await p99('last-value'));
}

test('in virtual time, writes step aside from stalls that recur', async () => {
  expect(await ratioIn(recurringStalls(7))).toBeLessThan(0.4);
});

test('and lose nothing where stalls come at random', async () => {
  expect(await ratioIn(randomStalls(7))).toBeLessThan(1.1);
});
