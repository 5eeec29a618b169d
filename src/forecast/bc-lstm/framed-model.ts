import { UserError } from '../../errors.js';
import type { FitSettings, Series } from '../model.js';
import type { Channel } from '../neural/blueprint.js';
import { cyclesIn } from '../neural/cycles.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { neuralModel, type NeuralModel } from '../neural/neural-model.js';
import { trainingOptions } from '../neural/options.js';
import { standardChannel } from '../neural/scaling.js';
import { wholeNumber } from '../options.js';
import { segmentEnds } from '../score.js';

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

function checkSegments({ segmentBase, horizon }: FitSettings): void {
  if (segmentBase && segmentEnds(segmentBase, horizon).at(-1) !== horizon) {
    throw new UserError(`Segments that start at ${segmentBase} steps do not add up to ${horizon}.`);
  }
}

/** BC-LSTM's inputs, modes and training around any network, so that its baseline shares them. */
export function framedModel(name: string, network: BuildNetwork, usualUnits: number): NeuralModel {
  return neuralModel({
    name,
    network,
    options,
    async fit(trainer, { units = usualUnits, calendar, ...chosen }) {
      checkSegments(trainer.settings);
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
