import * as tf from '@tensorflow/tfjs-core';
import { dense } from '../../neural/layers.js';
import { lstm, stateAt } from '../../neural/lstm.js';
import { inputsOf } from '../neural/blueprint.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { outputsOf } from '../neural/windows.js';

/** One plain LSTM that reads each frame as a flat vector, and a dense head. */
export const network: BuildNetwork = (parameters, blueprint) => {
  const { frames, frameWidth, truncation } = blueprint;
  const units = blueprint.layers[0]!;
  const inputs = frameWidth * inputsOf(blueprint);
  const layer = lstm(parameters, { inputs, units, truncation });
  const head = dense(parameters, units, outputsOf(blueprint), 0.1);
  return (x) => head(stateAt(layer(tf.reshape(x, [frames, -1, 1, inputs])), -1));
};
