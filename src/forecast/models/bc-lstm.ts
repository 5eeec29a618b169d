import * as tf from '@tensorflow/tfjs-core';
import { dense } from '../../neural/layers.js';
import { bidirectionalSummary, lstm, stateAt } from '../../neural/lstm.js';
import type { Series } from '../model.js';
import { cyclesIn, inputsOf, standardChannel, type Channel } from '../neural/blueprint.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { neuralModel, type NeuralModel } from '../neural/neural-model.js';
import { trainingOptions } from '../neural/options.js';
import { outputsOf } from '../neural/windows.js';
import { wholeNumber } from '../options.js';

const TAPS = 3;
const TRUNCATION = { actualLoad: 26, meanLoad: 39 };
/** At full strength, a network takes memory's slow drift for a signal and overfits. */
const SECOND_CHANNEL_DAMPING = 4;
/** With under a week to learn from, the time of day made forecasts worse. */
const FEWEST_CYCLES = 14;

const options = trainingOptions.extend({
  frames: wholeNumber(1, 512).optional(),
  frameWidth: wholeNumber(1, 64).optional(),
  units: wholeNumber(1, 256).optional(),
});

/** The target, and whichever of memory and CPU it is not. Residual load and memory fix CPU. */
function channelsOf(training: Series): Channel[] {
  const target = standardChannel('target', training.target);
  for (const column of ['memory', 'cpu'] as const) {
    const values = training[column];
    if (!values?.some((value, i) => value !== training.target[i])) continue;
    const second = standardChannel(column, values);
    return [target, { ...second, spread: SECOND_CHANNEL_DAMPING * second.spread }];
  }
  return [target];
}

/** BC-LSTM's inputs, modes and training around any network, so that its baseline shares them. */
function framedModel(name: string, network: BuildNetwork, usualUnits: number): NeuralModel {
  return neuralModel({
    name,
    network,
    options,
    async fit(trainer, { units = usualUnits, calendar, ...chosen }) {
      const { horizon, segmentBase } = trainer.settings;
      const truncation = segmentBase ? TRUNCATION.meanLoad : TRUNCATION.actualLoad;
      const { frames = truncation, frameWidth = 3 } = chosen;
      const blueprint = {
        horizon,
        segmentBase,
        frames,
        frameWidth,
        channels: channelsOf(trainer.series),
        cycles: calendar ? cyclesIn(trainer.series, FEWEST_CYCLES) : [],
        anchor: frameWidth,
        layers: [units],
        truncation,
      };
      return trainer.finish(blueprint, `${units} units over ${frames} frames of ${frameWidth}`);
    },
  });
}

/** A peephole convolutional LSTM each way, and a dense head that emits the whole horizon. */
const convolutional: BuildNetwork = (parameters, blueprint) => {
  const { frameWidth: width, truncation } = blueprint;
  const units = blueprint.layers[0]!;
  const inputs = inputsOf(blueprint);
  const shape = { inputs, units, width, taps: TAPS, peepholes: true, truncation };
  const summary = bidirectionalSummary(parameters, shape);
  const head = dense(parameters, 2 * width * units, outputsOf(blueprint), 0.1);
  return (x) => head(summary(x));
};

/** One plain LSTM that reads each frame as a flat vector, and a dense head. */
const plain: BuildNetwork = (parameters, blueprint) => {
  const { frames, frameWidth, truncation } = blueprint;
  const units = blueprint.layers[0]!;
  const inputs = frameWidth * inputsOf(blueprint);
  const layer = lstm(parameters, { inputs, units, truncation });
  const head = dense(parameters, units, outputsOf(blueprint), 0.1);
  return (x) => head(stateAt(layer(tf.reshape(x, [frames, -1, 1, inputs])), -1));
};

export const bcLstm = framedModel('bc-lstm', convolutional, 6);
/** The baseline for BC-LSTM, which differs from it in the network alone. */
export const plainLstm = framedModel('lstm', plain, 16);
