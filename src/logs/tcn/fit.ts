import * as tf from '@tensorflow/tfjs-core';
import { crossEntropy, meanSquaredError } from '../../neural/layers.js';
import { train } from '../../neural/train.js';
import { keyOf, type Network } from './network.js';
import type { Example } from './window.js';

const EVENT_WEIGHT = 0.7;
const DELAY_WEIGHT = 0.3;

const EPOCHS = 20;
const BATCH = 64;
/** Training visits each distinct window about this often, within the bounds below. */
const PASSES = 8;
const MIN_BATCHES_PER_EPOCH = 20;
const MAX_BATCHES_PER_EPOCH = 120;
const MAX_VALIDATION = 2048;

/** Told the finished share of the work, from 0 to 1. */
export type OnProgress = (share: number) => void;

/** Trains on distinct windows, which is quicker and keeps rare but normal paths from drowning. */
export function fit(
  network: Network,
  training: readonly Example[],
  validation: readonly Example[],
  onProgress?: OnProgress,
): void {
  const examples = distinct(training);
  const heldOut = distinct(validation);
  const stride = Math.ceil(heldOut.length / MAX_VALIDATION);
  const checked = heldOut.filter((_, i) => i % stride === 0);
  const wanted = Math.ceil((examples.length * PASSES) / EPOCHS / BATCH);
  const perEpoch = BATCH * Math.min(MAX_BATCHES_PER_EPOCH, Math.max(MIN_BATCHES_PER_EPOCH, wanted));
  train(
    {
      parameters: network.parameters,
      examples: Math.max(examples.length, perEpoch),
      loss: (batch) =>
        loss(
          network,
          Array.from(batch, (i) => examples[i % examples.length]!),
        ),
      validate: () => loss(network, checked).dataSync()[0]!,
    },
    {
      batchSize: BATCH,
      maxEpochs: EPOCHS,
      examplesPerEpoch: perEpoch,
      decayPatience: 2,
      stopPatience: 4,
      onEpoch: ({ epoch }) => onProgress?.(epoch / EPOCHS),
    },
  );
}

function distinct(examples: readonly Example[]): Example[] {
  return [...new Map(examples.map((example) => [keyOf(example), example])).values()];
}

function loss(network: Network, examples: readonly Example[]): tf.Scalar {
  const { logits, delays } = network.forward(examples);
  const symbols = tf.tensor(Int32Array.from(examples, ({ symbol }) => symbol));
  const eventLoss = crossEntropy(logits, symbols);
  if (!delays) return eventLoss;
  const column = (value: (delay: number) => number): tf.Tensor =>
    tf.tensor(
      Float32Array.from(examples, ({ delay }) => value(delay)),
      delays.shape,
    );
  const delayLoss = meanSquaredError(
    tf.mul(
      delays,
      column((delay) => (Number.isNaN(delay) ? 0 : 1)),
    ),
    column((delay) => (delay || 0) / network.shape.delayScale!),
  );
  return tf.add(tf.mul(eventLoss, EVENT_WEIGHT), tf.mul(delayLoss, DELAY_WEIGHT));
}
