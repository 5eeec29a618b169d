import * as tf from '@tensorflow/tfjs-core';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { UserError } from '../../src/errors.js';
import { bcLstm } from '../../src/forecast/models/bc-lstm.js';
import { bilstm } from '../../src/forecast/models/bilstm.js';
import type { Blueprint } from '../../src/forecast/neural/blueprint.js';
import { splitOrigins } from '../../src/forecast/neural/split-origins.js';
import job from '../../src/forecast/neural/training-thread.js';
import { Windows } from '../../src/forecast/neural/windows.js';
import { measureErrors, naiveForecasts, originsFrom } from '../../src/forecast/score.js';
import { seriesOfSamples, sliceSeries } from '../../src/forecast/series.js';
import { useBackend } from '../../src/neural/backend.js';
import { samplesOf, spiky } from '../forecast/support.js';

beforeAll(() => useBackend());

const seriesOf = (values: number[]) => seriesOfSamples(samplesOf(values));
const series = seriesOf(spiky(400));
const training = sliceSeries(series, 0, 320);
const settings = (options: object, more = {}) => ({ horizon: 8, seed: 1, options, ...more });

const blueprint: Blueprint = {
  horizon: 8,
  frames: 2,
  frameWidth: 1,
  channels: [{ column: 'target', centre: 1, spread: 2 }],
  cycles: [],
  anchor: 1,
  layers: [2, 2],
};

test.each([
  ['bilstm', bilstm, { layers: '6,6', lookback: 6 }],
  ['bc-lstm', bcLstm, { frames: 4 }],
])('%s learns a cycle, reloads exactly and leaks nothing', async (_, model, options) => {
  const before = tf.memory().numTensors;
  const fitted = await model.fit(
    training,
    settings({ ...options, epochs: 12, learningRate: 0.02 }),
  );
  const origins = originsFrom(320, 400, 8);
  const forecasts = fitted.forecast(series, origins);
  const errorOf = (values) => measureErrors(series.target, origins, values).rmse;
  expect(errorOf(forecasts)).toBeLessThan(0.3 * errorOf(naiveForecasts(series.target, origins, 8)));
  const reloaded = await model.load(fitted.save());
  expect(reloaded.forecast(series, origins)).toEqual(forecasts);
  await expect(model.load(fitted.save().subarray(0, 300))).rejects.toThrow(/damaged/);
  fitted.dispose();
  reloaded.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

test.each(['bilstm', 'bc-lstm'])(
  'a hopeless %s run stops early, and frees its tensors',
  async (model) => {
    const before = tf.memory().numTensors;
    const outcome = await job({
      model,
      series,
      blueprint,
      schedule: {},
      backend: 'wasm',
      hopelessAbove: [9, 0],
    });
    expect(outcome).toMatchObject({ stoppedBy: 'abandoned', losses: { length: 2 } });
    expect(tf.memory().numTensors).toBe(before);
  },
);

test('the swarm gives the same model on one thread or two', async () => {
  const options = {
    particles: 3,
    rounds: 2,
    trialEpochs: 2,
    epochs: 1,
    epochSize: 32,
    lookback: 3,
  };
  const progress: number[] = [];
  const onProgress = (done: number) => progress.push(done);
  const one = await bilstm.fit(training, settings({ ...options, threads: 1 }));
  const two = await bilstm.fit(training, settings({ ...options, threads: 2 }, { onProgress }));
  expect(one.summary).toMatch(/^layers \d+ and \d+ from [45] trials, 1 epoch/);
  expect(two.save()).toEqual(one.save());
  expect(progress).toEqual(progress.toSorted((a, b) => a - b));
  expect(progress.at(-1)).toBe(1);
});

test('a spent budget ends the published swarm with a usable model, and says so', async () => {
  const fitted = await bilstm.fit(
    training,
    settings({ particles: 50, rounds: 30 }, { budgetMs: 1 }),
  );
  expect(fitted.summary).toMatch(/trials? \(out of time\), 1 epoch \(out of time\)/);
  expect(fitted.forecast(series, [400])[0].every(Number.isFinite)).toBe(true);
});

test('segment mode learns running means, and turns them back into segment means', () => {
  const windows = new Windows(
    { ...blueprint, segmentBase: 2 },
    seriesOf([1, 3, 5, 7, 9, 0, 2, 4, 2]),
  );
  const targets = windows.targets([1]).dataSync<'float32'>();
  expect([...targets].map((scaled) => 1 + 2 * scaled)).toEqual([4, 6, 4]);
  expect([...windows.forecast(1, targets)]).toEqual([4, 4, 8, 8, 2, 2, 2, 2]);
});

test('bc-lstm in segment mode reads memory, and holds still on an idle host', async () => {
  const idle = { ...seriesOf(Array(200).fill(0.9)), memory: new Float64Array(200).fill(0.4) };
  const fitted = await bcLstm.fit(idle, settings({ epochs: 1 }, { segmentBase: 2 }));
  expect(fitted.trained.blueprint).toMatchObject({
    truncation: 39,
    channels: [{ column: 'target' }, { column: 'memory' }],
  });
  for (const value of fitted.forecast(idle, [1])[0]) expect(value).toBeCloseTo(0.9, 3);
  expect(() => fitted.forecast({ ...idle, memory: undefined }, [1])).toThrow(/memory column/);
});

test('training never learns a value that it is validated on', () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 130, max: 900 }),
      fc.integer({ min: 1, max: 36 }),
      (n, horizon) => {
        const origins = splitOrigins(n, { ...blueprint, horizon });
        expect(origins.training.at(-1)! + horizon).toBeLessThanOrEqual(origins.validation[0]);
        expect(origins.validation.at(-1)! + horizon).toBeLessThanOrEqual(n);
      },
    ),
    { seed: 1 },
  );
});

test.each([
  [sliceSeries(series, 0, 40), {}, /at least 71 to train on, and there are 40/],
  [series, { layers: '8' }, /"layers": give two sizes/],
  [series, { backend: 'cuda' }, /"backend"/],
  [series, { layers: '2,2', backend: 'tensorflow' }, /needs a working @tensorflow\/tfjs-node/],
])('bad input is refused with its cause (%#)', async (input, options, message) => {
  const error = await bilstm.fit(input, settings(options)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(UserError);
  expect(error.message).toMatch(message);
});
