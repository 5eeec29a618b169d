import * as tf from '@tensorflow/tfjs-core';

/**
 * The values of a computation, with all its tensors freed. Never return an array from `tf.tidy`:
 * it searches its result for tensors one element at a time, which costs more than the arithmetic.
 */
export function evaluate(compute: () => tf.Tensor): Float32Array {
  const result = tf.tidy(compute);
  const values = result.dataSync<'float32'>();
  result.dispose();
  return values;
}
