import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, expect, test } from 'vitest';
import { Adam } from '../../src/neural/adam.js';
import { useBackend } from '../../src/neural/backend.js';
import { dense, meanSquaredError } from '../../src/neural/layers.js';
import { Parameters } from '../../src/neural/parameters.js';
import { train } from '../../src/neural/train.js';
import { ManualClock } from '../support/manual-clock.js';
import { noise } from './finite-differences.js';

beforeAll(() => useBackend());

function lineTask() {
  const xs = noise(128, 1);
  const parameters = new Parameters(1);
  const line = dense(parameters, 1, 1);
  const loss = (batch: Int32Array) => {
    const x = tf.tensor(
      Float32Array.from(batch, (i) => xs[i]),
      [batch.length, 1],
    );
    return meanSquaredError(line(x), tf.add(tf.mul(x, 2), 0.5));
  };
  return { parameters, examples: xs.length, loss };
}

test('learns a line and leaks no tensors', () => {
  const before = tf.memory().numTensors;
  const task = lineTask();
  train(task, { learningRate: 0.1, batchSize: 16, maxEpochs: 30 });
  const [slope, intercept] = task.parameters.read();
  expect(slope).toBeCloseTo(2, 2);
  expect(intercept).toBeCloseTo(0.5, 2);
  task.parameters.dispose();
  expect(tf.memory().numTensors).toBe(before);
});

test('the seed decides the run', () => {
  const run = (seed: number) => train(lineTask(), { seed, batchSize: 16, maxEpochs: 3 }).losses;
  expect(run(1)).toEqual(run(1));
  expect(run(1)).not.toEqual(run(2));
});

test('a stall decays the rate, a longer one stops, and the best weights are kept', () => {
  const task = lineTask();
  const script = [3, 1, 2, 2, 2, 2, 2, 0];
  const rates: number[] = [];
  const snapshots: Float32Array[] = [];
  const result = train(
    { ...task, validate: () => script[snapshots.push(task.parameters.read()) - 1] },
    { decayPatience: 2, stopPatience: 5, onEpoch: (report) => rates.push(report.learningRate) },
  );
  expect(result).toMatchObject({ bestLoss: 1, stoppedBy: 'patience' });
  expect(rates).toEqual([0.005, 0.005, 0.005, 0.005, 0.0025, 0.0025, 0.00125]);
  expect(task.parameters.read()).toEqual(snapshots[1]);
});

test('the time budget cuts an epoch short', () => {
  const clock = new ManualClock();
  const task = lineTask();
  const loss = (batch: Int32Array) => (clock.advance(10), task.loss(batch));
  const result = train({ ...task, loss }, { clock, budgetMs: 30, batchSize: 8 });
  expect(result.stoppedBy).toBe('budget');
  expect(clock.now()).toBe(30);
});

test("steps agree with TensorFlow.js's Adam fed clipped gradients", () => {
  const weights = Float32Array.of(1, -1);
  const variable = tf.variable(tf.tensor(weights.slice()));
  const [ours, theirs] = [new Adam(2, 1), tf.train.adam(0.1, 0.9, 0.999, 1e-8)];
  const steps = [
    { raw: [30, 40], clipped: [0.6, 0.8] },
    { raw: [-0.1, 0.2], clipped: [-0.1, 0.2] },
  ];
  for (const { raw, clipped } of steps) {
    ours.step(weights, Float32Array.from(raw), 0.1);
    theirs.applyGradients([{ name: variable.name, tensor: tf.tensor(clipped) }]);
  }
  variable.dataSync().forEach((value, i) => expect(weights[i]).toBeCloseTo(value, 4));
});

test("averaging keeps the mean of the epoch's weights", () => {
  const kept = (averageWeights: boolean) => {
    const parameters = new Parameters(1);
    const weight = parameters.add([1]);
    // A constant slope makes each of Adam's four steps exactly the learning rate.
    const task = { parameters, examples: 4, loss: () => tf.sum<tf.Scalar>(weight) };
    train(task, { averageWeights, batchSize: 1, maxEpochs: 1, learningRate: 1 });
    return parameters.read()[0];
  };
  expect(kept(false)).toBeCloseTo(-4);
  expect(kept(true)).toBeCloseTo(-2.5);
});
