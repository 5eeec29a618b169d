import { z } from 'zod';
import type { Blueprint } from '../neural/blueprint.js';
import { cyclesIn } from '../neural/cycles.js';
import { neuralModel } from '../neural/neural-model.js';
import { trainingOptions } from '../neural/options.js';
import { minMaxChannel } from '../neural/scaling.js';
import { effort } from '../neural/trainer.js';
import { wholeNumber } from '../options.js';
import { network } from './network.js';
import { SEARCH_SHARE, searchLayers } from './search-layers.js';

const FEWEST_CYCLES = 3;

const layerSize = wholeNumber(2, 256);

const options = trainingOptions.extend({
  lookback: wholeNumber(1, 512).default(12),
  layers: z
    .preprocess(
      (value) => (typeof value === 'string' ? value.split(',') : value),
      z.tuple([layerSize, layerSize], { error: 'give two sizes, such as 24,16' }),
    )
    .optional(),
  particles: wholeNumber(1, 1000).default(6),
  rounds: wholeNumber(1, 1000).default(4),
  trialEpochs: wholeNumber(1, 100_000).default(3),
});

export default neuralModel({
  name: 'bilstm',
  network,
  options,
  async fit(trainer, { lookback, layers, calendar, ...search }) {
    const blueprint: Blueprint = {
      horizon: trainer.settings.horizon,
      frames: lookback,
      frameWidth: 1,
      channels: [minMaxChannel(trainer.series)],
      cycles: calendar ? cyclesIn(trainer.series, FEWEST_CYCLES) : [],
      anchor: 1,
      layers: layers ?? [],
    };
    if (layers) return trainer.finish(blueprint, `layers ${layers.join(' and ')}`);
    const found = await searchLayers(trainer, blueprint, search);
    const trials = effort(found.trials, 'trial', found.outOfTime);
    const description = `layers ${found.layers.join(' and ')} from ${trials}`;
    return trainer.finish({ ...blueprint, layers: found.layers }, description, SEARCH_SHARE);
  },
});
