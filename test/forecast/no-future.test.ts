import { expect, it } from 'vitest';
import { backtest } from '../../src/forecast/backtest/backtest.js';
import { regularise } from '../../src/forecast/input/regularise.js';
import type { ForecastMethod } from '../../src/forecast/model.js';
import { loadModel, MODEL_NAMES } from '../../src/forecast/registry.js';
import { originsFrom } from '../../src/forecast/score.js';
import { QUICK_TRAINING, spiky, START } from './support.js';

const [LENGTH, SPLIT, HORIZON] = [700, 640, 8];

/** Five-minute load, so that daily inputs are in play, with a gap just before `changeAt`. */
function dataset(changeAt: number, change: number) {
  const times = new Float64Array(LENGTH).map((_, t) => START + t * 300_000);
  const [target, cpu, memory] = [1, 2, 3].map((seed) => ({
    times,
    values: Float64Array.from(spiky(LENGTH, seed), (value, t) => {
      if (t === changeAt - 1) return NaN;
      return t < changeAt ? value : value + change * (t % 2 === 0 ? 1 : -1);
    }),
  }));
  return { file: 'test', notes: [], ...regularise(target, { cpu, memory }, () => {}) };
}

/** The first origin whose forecast changes when every value from `changeAt` on goes wild. */
async function firstAffected(method: ForecastMethod, changeAt: number) {
  const origins = originsFrom(SPLIT, LENGTH, HORIZON);
  const settings = { horizon: HORIZON, seed: 1, options: QUICK_TRAINING };
  const calm = await backtest(dataset(changeAt, 0), origins, method, settings);
  const wild = await backtest(dataset(changeAt, 50), origins, method, settings);
  return origins.find((_, i) => calm.forecasts[i].some((v, step) => v !== wild.forecasts[i][step]));
}

it.each(MODEL_NAMES)('%s reacts to a value only after it has happened', async (name) => {
  const method = await loadModel(name);
  expect(await firstAffected(method, SPLIT)).toBe(SPLIT + 1);
  expect(await firstAffected(method, SPLIT + 30)).toBe(SPLIT + 31);
});

it('catches a model that scales by the whole series', async () => {
  const leaky: ForecastMethod = {
    fit: () => ({
      forecast: ({ target }, origins) =>
        origins.map((t) => new Float64Array(HORIZON).fill(target[t - 1] / Math.max(...target))),
    }),
  };
  expect(await firstAffected(leaky, SPLIT + 30)).toBe(SPLIT);
});
