import { dense } from '../../neural/layers.js';
import { bidirectional, bidirectionalSummary } from '../../neural/lstm.js';
import { inputsOf } from '../neural/blueprint.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { outputsOf } from '../neural/windows.js';

/** Two stacked bidirectional LSTM layers and a dense head. */
export const network: BuildNetwork = (parameters, blueprint) => {
  const [first, second] = blueprint.layers as [number, number];
  const lower = bidirectional(parameters, { inputs: inputsOf(blueprint), units: first });
  const upper = bidirectionalSummary(parameters, { inputs: 2 * first, units: second });
  const head = dense(parameters, 2 * second, outputsOf(blueprint), 0.1);
  return (x) => head(upper(lower(x)));
};
