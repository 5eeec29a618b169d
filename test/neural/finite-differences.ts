import * as tf from '@tensorflow/tfjs-core';
import { expect } from 'vitest';
import { flatten, Parameters } from '../../src/neural/parameters.js';
import { seededRandom } from '../../src/random.js';

export function noise(length: number, seed: number) {
  const random = seededRandom(seed);
  return Float32Array.from({ length }, () => 2 * random() - 1);
}

export const noisyTensor = (shape: number[], seed: number) =>
  tf.tensor(noise(tf.util.sizeFromShape(shape), seed), shape);

/** Checks the gradient of every weight against central differences of a random projection. */
export function expectTrueGradients(parameters: Parameters, forward: () => tf.Tensor) {
  const loss = () => {
    const output = forward();
    return tf.sum<tf.Scalar>(tf.mul(output, noisyTensor(output.shape, 99)));
  };
  const weights = parameters.read();
  const analytic = tf.tidy(() => {
    const { grads } = tf.variableGrads(loss, parameters.variables);
    return flatten(parameters.variables.map(({ name }) => grads[name]));
  });
  const lossWith = (index: number, change: number) => {
    parameters.write(weights.map((weight, i) => (i === index ? weight + change : weight)));
    return tf.tidy(() => loss().dataSync()[0]);
  };
  const step = 0.005;
  analytic.forEach((slope, i) => {
    const numeric = (lossWith(i, step) - lossWith(i, -step)) / (2 * step);
    expect(Math.abs(slope - numeric), `weight ${i}`).toBeLessThan(1e-3 * (1 + Math.abs(numeric)));
  });
  expect(Math.max(...analytic.map(Math.abs))).toBeGreaterThan(0.05);
  parameters.write(weights);
}
