import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, expect, test } from 'vitest';
import { useBackend } from '../../src/neural/backend.js';
import { convolution, crossEntropy, dense, embedding } from '../../src/neural/layers.js';
import { Parameters } from '../../src/neural/parameters.js';
import { weightsFromText, weightsToText } from '../../src/neural/weights-text.js';
import { expectTrueGradients, noise, noisyTensor } from './finite-differences.js';

beforeAll(() => useBackend());

test.each([
  ['causal', [10, 20, 31, 42, 53]],
  ['same', [20, 31, 42, 53, 4]],
] as const)('a dilated %s convolution reads the right neighbours', (padding, expected) => {
  const parameters = new Parameters(1);
  const layer = convolution(parameters, { inputs: 1, outputs: 1, taps: 2, dilation: 2, padding });
  parameters.write(Float32Array.of(1, 10, 0));
  expect([...layer(tf.tensor([1, 2, 3, 4, 5], [1, 5, 1])).dataSync()]).toEqual(expected);
});

test('embedding, convolution, dense and cross-entropy have true gradients', () => {
  const parameters = new Parameters(2);
  const embed = embedding(parameters, 4, 2);
  const shape = { inputs: 2, outputs: 3, taps: 2, dilation: 2, padding: 'causal' } as const;
  const convolve = convolution(parameters, shape);
  const head = dense(parameters, 3, 4);
  const classes = tf.tensor([1, 1, 3, 0, 1, 2], [6], 'int32');
  expectTrueGradients(parameters, () => {
    const ids = tf.tensor([0, 1, 1, 3, 2, 1], [2, 3], 'int32');
    const logits = tf.reshape(head(tf.tanh(convolve(embed(ids)))), [6, 4]);
    return tf.mul(crossEntropy(logits, classes), 10);
  });
});

test.each<[string, (a: tf.Tensor, b: tf.Tensor) => tf.Tensor]>([
  ['broadcast arithmetic', (a, b) => tf.sub(tf.mul(a, tf.sum(b, 0)), tf.mean(b, 1, true))],
  ['relu, square and negation', (a, b) => tf.add(tf.relu(a), tf.neg(tf.square(b)))],
  ['a product transposed on the left', (a, b) => tf.matMul(a, b, true, false)],
  ['a product transposed on the right', (a, b) => tf.matMul(a, b, false, true)],
  ['slices and joins', (a, b) => tf.concat([tf.slice(a, [0, 1], [-1, 2]), b], -1)],
])('true gradients through %s', (_, operation) => {
  const parameters = new Parameters(3);
  const [a, b] = [parameters.matrix(2, 3), parameters.matrix(2, 3)];
  expectTrueGradients(parameters, () => operation(a, b));
});

test('weights survive being saved as text, and damage is refused', () => {
  const [first, second] = [new Parameters(1), new Parameters(2)];
  const layers = [dense(first, 3, 2), dense(second, 3, 2)];
  second.write(weightsFromText(weightsToText(first.read())));
  const [expected, actual] = layers.map((layer) => layer(noisyTensor([2, 3], 1)).dataSync());
  expect(actual).toEqual(expected);
  expect(() => second.write(noise(5, 1))).toThrow(/5 weights where its network needs 8/);
  expect(() => weightsFromText('AAAA')).toThrow(/damaged/);
  expect(() => weightsFromText(weightsToText(Float32Array.of(NaN)))).toThrow(/damaged/);
});
