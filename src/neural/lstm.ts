import * as tf from '@tensorflow/tfjs-core';
import { evaluate } from './evaluate.js';
import type { Layer } from './layers.js';
import { differentiateGates, openGates, type GateStep } from './lstm-gates.js';
import type { Parameters } from './parameters.js';
import { Patches } from './patches.js';

/** With the defaults this is the plain LSTM; with a width, taps and peepholes, the ConvLSTM. */
export interface LstmShape {
  readonly inputs: number;
  readonly units: number;
  /** Positions in each step's frame, along which the cell convolves. */
  readonly width?: number;
  readonly taps?: number;
  readonly peepholes?: boolean;
  /** Gradients flow back through runs of this many steps, counted from the last one read. */
  readonly truncation?: number;
}

const valuesOf = (tensor: tf.Tensor): Float32Array => tensor.dataSync<'float32'>();

function multiply(rows: Float32Array, matrix: tf.Tensor): Float32Array {
  const columns = matrix.shape[0];
  return evaluate(() => tf.matMul(tf.tensor(rows, [rows.length / columns, columns]), matrix));
}

/**
 * `[steps, batch, width, inputs]` to `[steps, batch, width, units]`, in the same time order
 * whichever way it reads. The whole pass is one operation with its own gradient.
 *
 * The kernel's rows are the input's taps, the hidden state's taps, then the bias.
 */
export function lstm(parameters: Parameters, shape: LstmShape, backwards = false): Layer {
  const { inputs, units, width = 1, taps = 1, truncation = Infinity } = shape;
  const columns = taps * (inputs + units) + 1;
  const kernel = parameters.matrix(columns, 4 * units);
  const peepholeWeights = shape.peepholes ? [parameters.add([3, width, units])] : [];
  const inputPatches = new Patches(width, taps, inputs, columns, 0);
  const hiddenPatches = new Patches(width, taps, units, columns, taps * inputs);
  startRemembering(kernel, units);

  const run = (x: tf.Tensor): { value: tf.Tensor; gradFunc: (dy: tf.Tensor) => tf.Tensor[] } => {
    const [steps, batch] = x.shape as [number, number];
    const rows = batch * width;
    const timeOf = (read: number): number => (backwards ? steps - 1 - read : read);
    const part = (values: Float32Array, index: number): Float32Array =>
      values.subarray((index * values.length) / steps, ((index + 1) * values.length) / steps);
    const source = valuesOf(x);
    const peepholes = peepholeWeights.map(valuesOf)[0] ?? new Float32Array(3 * units);
    const patches = new Float32Array(steps * rows * columns);
    for (let bias = columns - 1; bias < patches.length; bias += columns) patches[bias] = 1;
    const hidden = new Float32Array(steps * rows * units);
    const [cells, squashedCells] = [hidden.slice(), hidden.slice()];
    const trail: GateStep[] = [];

    for (let read = 0; read < steps; read++) {
      const patch = part(patches, read);
      inputPatches.gather(part(source, timeOf(read)), patch);
      if (read > 0) hiddenPatches.gather(part(hidden, timeOf(read - 1)), patch);
      const step = {
        units,
        gates: multiply(patch, kernel),
        peepholes,
        cellBefore: trail.at(-1)?.cell ?? new Float32Array(rows * units),
        cell: part(cells, read),
        squashedCell: part(squashedCells, read),
      };
      openGates(step, part(hidden, timeOf(read)));
      trail.push(step);
    }

    const gradFunc = (dy: tf.Tensor): tf.Tensor[] => {
      const dHidden = valuesOf(dy).slice();
      const dSource = new Float32Array(source.length);
      const dGates = new Float32Array(4 * hidden.length);
      const dCell = new Float32Array(rows * units);
      const dPeepholes = new Float32Array(peepholes.length);
      const transposed = tf.transpose(kernel);
      for (let read = steps - 1; read >= 0; read--) {
        const gates = part(dGates, read);
        differentiateGates(trail[read]!, {
          hidden: part(dHidden, timeOf(read)),
          cell: dCell,
          gates,
          peepholes: dPeepholes,
        });
        const dPatch = multiply(gates, transposed);
        inputPatches.scatter(dPatch, part(dSource, timeOf(read)));
        if (read === 0 || (steps - read) % truncation === 0) dCell.fill(0);
        else hiddenPatches.scatter(dPatch, part(dHidden, timeOf(read - 1)));
      }
      const dKernel = tf.matMul(
        tf.transpose(tf.tensor(patches, [steps * rows, columns])),
        tf.tensor(dGates, [steps * rows, 4 * units]),
      );
      const dOptional = peepholeWeights.map((weights) => tf.tensor(dPeepholes, weights.shape));
      return [tf.tensor(dSource, x.shape), dKernel, ...dOptional];
    };
    return { value: tf.tensor(hidden, [steps, batch, width, units]), gradFunc };
  };
  return (x) => tf.customGrad(() => run(x))(x, kernel, ...peepholeWeights);
}

/** Starts the biases at zero, but the forget gate's at one, so that early gradients reach far. */
function startRemembering(kernel: tf.Variable, units: number): void {
  const weights = valuesOf(kernel).slice();
  weights.fill(0, -4 * units).fill(1, -3 * units, -2 * units);
  tf.tidy(() => kernel.assign(tf.tensor(weights, kernel.shape)));
}

/** One step of a layer's output, as `[batch, width × units]`. Negative steps count from the end. */
export function stateAt(states: tf.Tensor, step: number): tf.Tensor {
  const [steps, batch] = states.shape as [number, number];
  return tf.reshape(tf.slice(states, (steps + step) % steps, 1), [batch, -1]);
}

/** Two layers that read in opposite directions, with their states side by side at every step. */
export function bidirectional(parameters: Parameters, shape: LstmShape): Layer {
  const [forwards, backwards] = [lstm(parameters, shape), lstm(parameters, shape, true)];
  return (x) => tf.concat([forwards(x), backwards(x)], 3);
}

/** The same pair, giving the state in which each ends: `[batch, 2 × width × units]`. */
export function bidirectionalSummary(parameters: Parameters, shape: LstmShape): Layer {
  const [forwards, backwards] = [lstm(parameters, shape), lstm(parameters, shape, true)];
  return (x) => tf.concat([stateAt(forwards(x), -1), stateAt(backwards(x), 0)], 1);
}
