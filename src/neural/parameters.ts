import * as tf from '@tensorflow/tfjs-core';
import { UserError } from '../errors.js';
import { seededRandom, type Random } from '../random.js';

/** The trainable weights of one network, in the order that its layers asked for them. */
export class Parameters {
  readonly variables: tf.Variable[] = [];
  private readonly random: Random;

  constructor(seed: number) {
    this.random = seededRandom(seed);
  }

  get count(): number {
    return this.variables.reduce((sum, { size }) => sum + size, 0);
  }

  /** A weight whose starting values come from `initial`, given each flat index. */
  add(shape: number[], initial: (index: number) => number = () => 0): tf.Variable {
    const values = Float32Array.from({ length: tf.util.sizeFromShape(shape) }, (_, i) =>
      initial(i),
    );
    const variable = tf.tidy(() => tf.variable(tf.tensor(values, shape)));
    this.variables.push(variable);
    return variable;
  }

  /** A matrix with Glorot's uniform starting values, times `gain`. */
  matrix(rows: number, columns: number, gain = 1): tf.Variable {
    const limit = gain * Math.sqrt(6 / (rows + columns));
    return this.add([rows, columns], () => (2 * this.random() - 1) * limit);
  }

  /** A copy of every weight, end to end. */
  read(): Float32Array {
    return flatten(this.variables);
  }

  write(weights: Float32Array): void {
    if (weights.length !== this.count) {
      throw new UserError(
        `The saved model has ${weights.length} weights where its network needs ${this.count}. ` +
          'Train it again.',
      );
    }
    let offset = 0;
    tf.tidy(() => {
      for (const variable of this.variables) {
        variable.assign(tf.tensor(weights.slice(offset, offset + variable.size), variable.shape));
        offset += variable.size;
      }
    });
  }

  dispose(): void {
    for (const variable of this.variables.splice(0)) variable.dispose();
  }
}

export function flatten(tensors: readonly tf.Tensor[]): Float32Array {
  const values = new Float32Array(tensors.reduce((sum, { size }) => sum + size, 0));
  let offset = 0;
  for (const tensor of tensors) {
    values.set(tensor.dataSync(), offset);
    offset += tensor.size;
  }
  return values;
}
