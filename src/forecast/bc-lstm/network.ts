import { dense } from '../../neural/layers.js';
import { bidirectionalSummary } from '../../neural/lstm.js';
import { inputsOf } from '../neural/blueprint.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { outputsOf } from '../neural/windows.js';

const TAPS = 3;

/** A peephole convolutional LSTM each way, and a dense head that emits the whole horizon. */
export const network: BuildNetwork = (parameters, blueprint) => {
  const { frameWidth: width, truncation } = blueprint;
  const units = blueprint.layers[0]!;
  const inputs = inputsOf(blueprint);
  const shape = { inputs, units, width, taps: TAPS, peepholes: true, truncation };
  const summary = bidirectionalSummary(parameters, shape);
  const head = dense(parameters, 2 * width * units, outputsOf(blueprint), 0.1);
  return (x) => head(summary(x));
};
