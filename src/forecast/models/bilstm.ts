import { z } from 'zod';
import { dense } from '../../neural/layers.js';
import { bidirectional, bidirectionalSummary } from '../../neural/lstm.js';
import { seededRandom } from '../../random.js';
import { searchSwarm, type Position } from '../algorithms/swarm.js';
import { cyclesIn, inputsOf, minMaxChannel, type Blueprint } from '../neural/blueprint.js';
import type { BuildNetwork } from '../neural/network-forecaster.js';
import { neuralModel } from '../neural/neural-model.js';
import { trainingOptions } from '../neural/options.js';
import { effort, type Trainer } from '../neural/trainer.js';
import type { TrainingOutcome } from '../neural/training-job.js';
import { outputsOf } from '../neural/windows.js';
import { wholeNumber } from '../options.js';

const FEWEST_CYCLES = 3;
/** The part of the time budget that the search may use. The rest trains its winner. */
const SEARCH_SHARE = 0.6;
/** A candidate is dropped when its loss is this many times the leader's at the same epoch. */
const HOPELESS_FACTOR = 1.25;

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

/** Two stacked bidirectional LSTM layers and a dense head. */
const network: BuildNetwork = (parameters, blueprint) => {
  const [first, second] = blueprint.layers as [number, number];
  const lower = bidirectional(parameters, { inputs: inputsOf(blueprint), units: first });
  const upper = bidirectionalSummary(parameters, { inputs: 2 * first, units: second });
  const head = dense(parameters, 2 * second, outputsOf(blueprint), 0.1);
  return (x) => head(upper(lower(x)));
};

export const bilstm = neuralModel({
  name: 'bilstm',
  network,
  options,
  // Every node has a search of its own, so the swarm is smaller than in a backtest.
  liveDefaults: { particles: 3, rounds: 2 },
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

interface SearchSettings {
  readonly particles: number;
  readonly rounds: number;
  readonly trialEpochs: number;
}

function hopelessAbove({ losses }: TrainingOutcome): number[] {
  return losses.map((_, i) => HOPELESS_FACTOR * Math.min(...losses.slice(0, i + 1)));
}

/** Finds the layer sizes with the best validation Q after a short training. */
async function searchLayers(
  trainer: Trainer,
  blueprint: Blueprint,
  { particles, rounds, trialEpochs }: SearchSettings,
): Promise<{ layers: number[]; trials: number; outOfTime: boolean }> {
  let leader: TrainingOutcome | undefined;
  let trials = 0;
  let outOfTime = false;

  const evaluate = async (positions: readonly Position[], round: number): Promise<number[]> => {
    // The bar moves only between rounds, so the result is the same on any number of cores.
    const bar = leader && hopelessAbove(leader);
    const outcomes: TrainingOutcome[] = [];
    const queue = positions.entries();
    let finished = 0;
    const work = async (): Promise<void> => {
      for (const [i, layers] of queue) {
        const budgetMs = trainer.timeLeft(SEARCH_SHARE);
        outOfTime ||= budgetMs <= 0;
        if (outOfTime) return;
        const schedule = { maxEpochs: trialEpochs, budgetMs };
        outcomes[i] = await trainer.run({ ...blueprint, layers: [...layers] }, schedule, bar);
        const done = (round + ++finished / positions.length) / rounds;
        trainer.settings.onProgress?.(SEARCH_SHARE * done, `swarm round ${round + 1} of ${rounds}`);
      }
    };
    await Promise.all(Array.from({ length: trainer.options.threads }, work));
    for (const outcome of outcomes) {
      if (outcome.quality < (leader?.quality ?? Infinity)) leader = outcome;
      outOfTime ||= outcome.stoppedBy === 'budget';
    }
    trials += outcomes.length;
    return outcomes.map(({ quality }) => quality);
  };

  const random = seededRandom(trainer.settings.seed);
  const space = { dimensions: 2, min: 2, max: 50 };
  const layers = await searchSwarm({ ...space, particles, rounds, random, evaluate });
  return { layers, trials, outOfTime };
}
