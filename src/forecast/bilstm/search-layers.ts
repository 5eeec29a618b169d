import { seededRandom } from '../../random.js';
import type { Blueprint } from '../neural/blueprint.js';
import type { Trainer } from '../neural/trainer.js';
import type { TrainingOutcome } from '../neural/training-job.js';
import { searchSwarm, type Position } from './swarm.js';

export interface SearchSettings {
  readonly particles: number;
  readonly rounds: number;
  readonly trialEpochs: number;
}

/** The part of the time budget that the search may use. The rest trains its winner. */
export const SEARCH_SHARE = 0.6;
/** A candidate is dropped when its loss is this many times the leader's at the same epoch. */
const HOPELESS_FACTOR = 1.25;

function hopelessAbove({ losses }: TrainingOutcome): number[] {
  return losses.map((_, i) => HOPELESS_FACTOR * Math.min(...losses.slice(0, i + 1)));
}

/** Finds the layer sizes with the best validation Q after a short training. */
export async function searchLayers(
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
