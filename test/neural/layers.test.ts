import * as tf from '@tensorflow/tfjs-core';
import { beforeAll, expect, test } from 'vitest';
import { useBackend } from '../../src/neural/backend.js';
import { crossEntropy, dense, embedding } from '../../src/neural/layers.js';
import { Parameters } from '../../src/neural/parameters.js';
import { weightsFromText, weightsToText } from '../../src/neural/weights-text.js';
import { expectTrueGradients, noise, noisyTensor } from './finite-differences.js';

beforeAll(() => useBackend());

test('embedding, dense and cross-entropy have true gradients', () => {
  const parameters = new Parameters(2);
  const embed = embedding(parameters, 4, 2);
  const head = dense(parameters, 2, 4);
  const classes = tf.tensor([1, 1, 3, 0, 1, 2], [6], 'int32');
  expectTrueGradients(parameters, () => {
    const ids = tf.tensor([0, 1, 1, 3, 2, 1], [2, 3], 'int32');
    const logits = tf.reshape(head(embed(ids)), [6, 4]);
    return tf.mul(crossEntropy(logits, classes), 10);
  });
});

test.each<[string, (a: tf.Tensor, b: tf.Tensor) => tf.Tensor]>([
  ['broadcast arithmetic', (a, b) => tf.sub(tf.mul(a, tf.sum(b, 0)), tf.mean(b, 1, true))],
  ['relu and square', (a, b) => tf.add(tf.relu(a), tf.square(b))],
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
