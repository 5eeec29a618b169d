import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, describe, expect, test } from 'vitest';
import { useBackend } from '../../src/neural/backend.js';
import { bidirectional, bidirectionalSummary, lstm, stateAt } from '../../src/neural/lstm.js';
import { Parameters } from '../../src/neural/parameters.js';
import { expectTrueGradients, noise, noisyTensor } from './finite-differences.js';

beforeAll(() => useBackend());

/** The published equations, written with TensorFlow.js's own convolution. */
function reference(x: tf.Tensor, [kernel, peepholes]: tf.Tensor[], taps: number) {
  const [, batch, width, inputs] = x.shape;
  const units = kernel.shape[1]! / 4;
  const [Wx, Wh, b] = tf.split(kernel, [taps * inputs, taps * units, 1]);
  const [Wci, Wcf, Wco] = tf.unstack(peepholes ?? tf.zeros([3, width, units]));
  const convolve = (input: tf.Tensor, weights: tf.Tensor) =>
    tf.conv1d(input as tf.Tensor3D, tf.reshape(weights, [taps, -1, 4 * units]), 1, 'same');
  let H = tf.zeros([batch, width, units]);
  let C = H;
  return tf.unstack(x).map((X) => {
    const [zi, zf, zc, zo] = tf.split(tf.add(tf.add(convolve(X, Wx), convolve(H, Wh)), b), 4, 2);
    const f = tf.sigmoid(tf.add(zf, tf.mul(Wcf, C)));
    const i = tf.sigmoid(tf.add(zi, tf.mul(Wci, C)));
    C = tf.add(tf.mul(f, C), tf.mul(i, tf.tanh(zc)));
    const o = tf.sigmoid(tf.add(zo, tf.mul(Wco, C)));
    return (H = tf.mul(o, tf.tanh(C)));
  });
}

function expectClose(actual: tf.Tensor, expected: tf.Tensor) {
  expect(actual.shape).toEqual(expected.shape);
  expect(tf.max(tf.abs(tf.sub(actual, expected))).dataSync()[0]).toBeLessThan(1e-5);
}

describe.each([
  ['the plain cell', { inputs: 2, units: 3, width: 1, taps: 1 }],
  ['the peephole convolutional cell', { inputs: 2, units: 2, width: 4, taps: 3, peepholes: true }],
])('%s', (_, shape) => {
  const input = () => noisyTensor([4, 2, shape.width, shape.inputs], 1);

  test('agrees with the published equations in both directions', () => {
    const parameters = new Parameters(1);
    const layer = bidirectional(parameters, shape);
    parameters.write(noise(parameters.count, 2));
    const half = parameters.variables.length / 2;
    const forwards = reference(input(), parameters.variables.slice(0, half), shape.taps);
    const reversed = tf.reverse(input(), 0);
    const backwards = reference(reversed, parameters.variables.slice(half), shape.taps).reverse();
    expectClose(layer(input()), tf.concat([tf.stack(forwards), tf.stack(backwards)], 3));
  });

  test('has true gradients when stacked', () => {
    const parameters = new Parameters(1);
    const first = bidirectional(parameters, shape);
    const second = bidirectionalSummary(parameters, { ...shape, inputs: 2 * shape.units });
    parameters.write(noise(parameters.count, 3).map((weight) => 0.7 * weight));
    expectTrueGradients(parameters, () => second(first(input())));
  });
});

test.each([
  [false, -1, [false, false, false, true, true]],
  [true, 0, [true, true, false, false, false]],
])('truncation stops gradients, reading backwards: %s', (backwards, last, reached) => {
  const layer = lstm(new Parameters(1), { inputs: 1, units: 2, truncation: 2 }, backwards);
  const gradient = tf.grad((x) => tf.sum(stateAt(layer(x), last)))(noisyTensor([5, 1, 1, 1], 1));
  expect([...gradient.dataSync()].map((slope) => slope !== 0)).toEqual(reached);
});
