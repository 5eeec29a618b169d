import * as tf from '@tensorflow/tfjs-core';
import { systemClock, type Clock } from '../clock.js';
import { seededRandom, type Random } from '../random.js';
import { Adam } from './adam.js';
import { flatten, type Parameters } from './parameters.js';

const CLIP_NORM = 1;

export interface TrainingTask {
  readonly parameters: Parameters;
  /** How many training examples there are. */
  readonly examples: number;
  /** The mean loss of the examples at these indexes. Its tensors are freed afterwards. */
  loss(batch: Int32Array): tf.Scalar;
  /** The loss on held-out data. Without it, the epoch's training loss steers the schedule. */
  validate?(): number;
}

export interface EpochReport {
  /** Counted from 1. */
  readonly epoch: number;
  readonly loss: number;
  readonly bestLoss: number;
  readonly learningRate: number;
}

export interface TrainingOptions {
  readonly seed?: number;
  readonly batchSize?: number;
  readonly maxEpochs?: number;
  /** Caps an epoch at a fresh random draw of this many examples, so that its work is bounded. */
  readonly examplesPerEpoch?: number;
  readonly learningRate?: number;
  /** The rate halves after each run of this many epochs without improvement. */
  readonly decayPatience?: number;
  readonly stopPatience?: number;

  /** Judges and keeps the mean of each epoch's weights, which evens out the noise of its steps. */
  readonly averageWeights?: boolean;
  /** Checked after each batch. A run that it cuts short is no longer repeatable. */
  readonly budgetMs?: number;
  readonly clock?: Clock;
  readonly onEpoch?: (report: EpochReport) => void;
  /** Gives up on a run that is not worth finishing. */
  readonly abandon?: (report: EpochReport) => boolean;
}

export interface TrainingResult {
  readonly bestLoss: number;
  /** The loss after each epoch. */
  readonly losses: readonly number[];
  readonly stoppedBy: 'epochs' | 'patience' | 'budget' | 'abandoned';
}

function shuffle(order: Int32Array, random: Random): void {
  for (let i = order.length - 1; i > 0; i--) {
    const j = Math.floor(random() * (i + 1));
    [order[i], order[j]] = [order[j]!, order[i]!];
  }
}

function lossAndGradient(task: TrainingTask, batch: Int32Array): [number, Float32Array] {
  const { variables } = task.parameters;
  const { value, grads } = tf.variableGrads(() => task.loss(batch), variables);
  const gradients = variables.map((each) => grads[each.name] ?? tf.zerosLike(each));
  const result: [number, Float32Array] = [value.dataSync()[0]!, flatten(gradients)];
  tf.dispose([value, gradients]);
  return result;
}

/** Trains with Adam, blocking this thread, and leaves the best epoch's weights in place. */
export function train(task: TrainingTask, options: TrainingOptions = {}): TrainingResult {
  const { seed = 1, batchSize = 64, maxEpochs = 500, examplesPerEpoch = Infinity } = options;
  const {
    decayPatience = 3,
    stopPatience = 10,
    budgetMs = Infinity,
    clock = systemClock,
  } = options;
  const deadline = clock.now() + budgetMs;
  const random = seededRandom(seed);
  const order = Int32Array.from({ length: task.examples }, (_, i) => i);
  const weights = task.parameters.read();
  const adam = new Adam(weights.length, CLIP_NORM);
  let { learningRate = 0.005 } = options;

  const runEpoch = (): number => {
    shuffle(order, random);
    const drawn = order.subarray(0, Math.min(order.length, examplesPerEpoch));
    const mean = new Float32Array(weights.length);
    let total = 0;
    let seen = 0;
    do {
      const batch = drawn.subarray(seen, seen + batchSize);
      task.parameters.write(weights);
      const [loss, gradient] = lossAndGradient(task, batch);
      adam.step(weights, gradient, learningRate);
      total += loss * batch.length;
      seen += batch.length;
      const share = options.averageWeights ? batch.length / seen : 1;
      for (let i = 0; i < mean.length; i++) mean[i]! += share * (weights[i]! - mean[i]!);
    } while (seen < drawn.length && clock.now() < deadline);
    task.parameters.write(mean);
    return tf.tidy(() => task.validate?.() ?? total / seen);
  };

  const losses: number[] = [];
  let best = { loss: Infinity, epoch: 0, weights: task.parameters.read() };
  let stoppedBy: TrainingResult['stoppedBy'] | undefined;
  while (!stoppedBy) {
    const loss = runEpoch();
    const epoch = losses.push(loss);
    if (loss < best.loss) best = { loss, epoch, weights: task.parameters.read() };
    const report = { epoch, loss, bestLoss: best.loss, learningRate };
    options.onEpoch?.(report);
    const stalled = epoch - best.epoch;
    if (stalled > 0 && stalled % decayPatience === 0) learningRate /= 2;
    if (epoch >= maxEpochs) stoppedBy = 'epochs';
    else if (stalled >= stopPatience) stoppedBy = 'patience';
    else if (clock.now() >= deadline) stoppedBy = 'budget';
    else if (options.abandon?.(report)) stoppedBy = 'abandoned';
  }
  task.parameters.write(best.weights);
  return { bestLoss: best.loss, losses, stoppedBy };
}
