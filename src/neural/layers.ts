import * as tf from '@tensorflow/tfjs-core';
import type { Parameters } from './parameters.js';

export type Layer = (x: tf.Tensor) => tf.Tensor;

/** `[..., inputs]` to `[..., outputs]`. A small `gain` starts the layer near zero. */
export function dense(parameters: Parameters, inputs: number, outputs: number, gain = 1): Layer {
  const kernel = parameters.matrix(inputs, outputs, gain);
  const bias = parameters.add([outputs]);
  return (x) => {
    const product = tf.matMul(tf.reshape(x, [-1, inputs]), kernel);
    return tf.reshape(tf.add(product, bias), [...x.shape.slice(0, -1), outputs]);
  };
}

/** Integer ids of any shape to `[..., size]`. WASM has no gradient for gather, so it has its own. */
export function embedding(parameters: Parameters, vocabulary: number, size: number): Layer {
  const table = parameters.matrix(vocabulary, size);
  return (ids) => {
    // Read now: the tensor may be freed before the gradient is taken.
    const indexes = ids.dataSync();
    const scatter = (dy: tf.Tensor): tf.Tensor => {
      const rows = dy.dataSync();
      const sums = new Float32Array(vocabulary * size);
      indexes.forEach((id, row) => {
        for (let i = 0; i < size; i++) sums[id * size + i]! += rows[row * size + i]!;
      });
      return tf.tensor(sums, table.shape);
    };
    return tf.customGrad(() => ({ value: tf.gather(table, ids), gradFunc: scatter }))(table);
  };
}

export function meanSquaredError(predicted: tf.Tensor, actual: tf.Tensor): tf.Scalar {
  return tf.mean(tf.square(tf.sub(predicted, actual)));
}

/** The mean over rows of `[rows, classes]` logits, against each row's integer class. */
export function crossEntropy(logits: tf.Tensor, classes: tf.Tensor): tf.Scalar {
  const chosen = tf.cast(tf.oneHot(classes, logits.shape[1]!), 'float32');
  return tf.mul(tf.sum(tf.mul(tf.logSoftmax(logits), chosen)), -1 / classes.size);
}
