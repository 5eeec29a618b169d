import { expect, it } from 'vitest';
import { Ensemble } from '../../src/forecast/ensemble.js';
import { ManualClock } from '../support/manual-clock.js';
import { drive, sampleAt, samplesOf } from './support.js';

/** A candidate that always says `value`, and takes `ms` to say it. */
function fixed(name: string, value: number, clock: ManualClock, ms = 0) {
  const assess = () => {
    clock.advance(ms);
    return { forecast: new Array(10).fill(value) };
  };
  return { name, module: { observe() {}, assess } };
}

it('serves each node with the model that suits it, and changes its mind with the load', () => {
  const clock = new ManualClock();
  const ensemble = new Ensemble([fixed('low', 0.2, clock), fixed('high', 0.8, clock)], 0.3, clock);
  const after = (node: string, value: number) =>
    drive(ensemble, samplesOf(new Array(100).fill(value)), node).at(-1);
  expect(after('a', 0.25).note).toBe('low 100%');
  expect(after('b', 0.75).forecast[9]).toBeCloseTo(0.8);
  expect(after('a', 0.8).note).toBe('high 100%');
});

it('passes on the progress of a model in training, which stands in with the last value', () => {
  const clock = new ManualClock();
  const assess = () => ({ note: '40%', model: 'other', forecast: new Array(10).fill(0.5) });
  const training = { name: 'slow', module: { observe() {}, assess } };
  const ensemble = new Ensemble([fixed('low', 0.2, clock), training], 0.3, clock);
  const { forecast, note } = drive(ensemble, samplesOf(new Array(30).fill(0.7))).at(-1);
  expect(forecast[0]).toBeCloseTo(0.7);
  expect(note).toBe('slow: 40%');
});

it('keeps within its CPU budget, and still finds the best affordable model for every node', () => {
  const clock = new ManualClock();
  const candidates = [
    fixed('poor', 0.1, clock, 0.01),
    fixed('fair', 0.45, clock, 0.1),
    fixed('dear', 0.5, clock, 5),
  ];
  const ensemble = new Ensemble(candidates, 0.05, clock);
  const nodes = Array.from({ length: 100 }, (_, i) => `node-${i}`);
  const tick = (second: number) =>
    nodes.map((node) => drive(ensemble, [sampleAt(second, 0.5)], node)[0]);

  for (let second = 0; second < 60; second++) tick(second);
  const started = clock.now();
  const served = Array.from({ length: 200 }, (_, second) => tick(60 + second)).flat();

  expect((clock.now() - started) / 200_000).toBeCloseTo(0.05, 2);
  expect(new Set(served.map(({ note }) => note))).toEqual(
    new Set(['dear 100%', 'fair alone, to keep within cpuBudget']),
  );
});
