import * as tf from '@tensorflow/tfjs-core';
import { dense, embedding, type Layer } from '../../neural/layers.js';
import { Parameters } from '../../neural/parameters.js';
import { delayOf, symbolOf, WINDOW, type Example } from './window.js';

const CHANNELS = 24;
/** Dilations 1 and 2. */
const SHARED_BLOCKS = 2;
/** Dilations 4, 8, 16 and 32, which together reach past the whole window. */
const TASK_BLOCKS = 4;
const BATCH = 128;

export interface NetworkShape {
  readonly symbols: number;
  /** Delays are divided by this. Without it the network is single-task, and sees only events. */
  readonly delayScale?: number;
}

export interface Prediction {
  /** Of the event that came. */
  readonly probability: number;
  readonly likeliest: number;
  /** NaN from a single-task network. */
  readonly delay: number;
}

/**
 * A residual block around a causal convolution of two taps. Only the window's last output is
 * needed, and that depends on every second output of each block. So each block computes just
 * those, and pairing neighbours here equals doubling the dilation over the full sequence.
 */
function residualBlock(parameters: Parameters): Layer {
  const convolve = dense(parameters, 2 * CHANNELS, CHANNELS);
  const mix = dense(parameters, CHANNELS, CHANNELS, 0.5);
  return (x) => {
    const [batch, length] = x.shape as [number, number];
    const even = length % 2 ? tf.concat([tf.zeros([batch, 1, CHANNELS]), x], 1) : x;
    const pairs = tf.reshape(even, [batch, -1, 2 * CHANNELS]);
    return tf.add(tf.slice(pairs, [0, 0, CHANNELS]), mix(tf.relu(convolve(pairs))));
  };
}

function blocks(parameters: Parameters, count: number): Layer {
  const layers = Array.from({ length: count }, () => residualBlock(parameters));
  return (input) => layers.reduce((x, layer) => layer(x), input);
}

function task(parameters: Parameters, outputs: number): Layer {
  const own = blocks(parameters, TASK_BLOCKS);
  const head = dense(parameters, CHANNELS, outputs);
  return (x) => tf.reshape(head(own(x)), [-1, outputs]);
}

/** The temporal convolutional network: shared blocks, then a branch for each task. */
export class Network {
  readonly parameters = new Parameters(1);
  private readonly embed: Layer;
  private readonly shared = blocks(this.parameters, SHARED_BLOCKS);
  private readonly nextEvent: Layer;
  private readonly nextDelay: Layer | undefined;

  constructor(readonly shape: NetworkShape) {
    this.embed = embedding(this.parameters, shape.symbols, CHANNELS - 1);
    this.nextEvent = task(this.parameters, shape.symbols);
    this.nextDelay = shape.delayScale ? task(this.parameters, 1) : undefined;
  }

  /** Logits of the next event, and the next delay in units of `delayScale`. */
  forward(examples: readonly Example[]): { logits: tf.Tensor; delays?: tf.Tensor } {
    const { delayScale = Infinity } = this.shape;
    const symbols = new Int32Array(examples.length * WINDOW);
    const delays = new Float32Array(symbols.length);
    examples.forEach(({ window }, row) => {
      const start = (row + 1) * WINDOW - window.length;
      for (let i = 0; i < window.length; i++) {
        symbols[start + i] = symbolOf(window.charCodeAt(i));
        delays[start + i] = delayOf(window.charCodeAt(i)) / delayScale;
      }
    });
    const events = this.embed(tf.tensor(symbols, [examples.length, WINDOW]));
    const x = this.shared(tf.concat([events, tf.tensor(delays, [examples.length, WINDOW, 1])], 2));
    return { logits: this.nextEvent(x), delays: this.nextDelay?.(x) };
  }

  predict(examples: readonly Example[]): Prediction[] {
    const distinct = [...new Map(examples.map((example) => [keyOf(example), example])).values()];
    const predictions = new Map<string, Prediction>();
    for (let start = 0; start < distinct.length; start += BATCH) {
      const batch = distinct.slice(start, start + BATCH);
      tf.tidy(() => {
        const outputs = this.forward(batch);
        const probabilities = tf.softmax(outputs.logits).dataSync();
        const likeliest = tf.argMax(outputs.logits, 1).dataSync();
        const delays = outputs.delays?.dataSync();
        batch.forEach((example, row) => {
          predictions.set(keyOf(example), {
            probability: probabilities[row * this.shape.symbols + example.symbol]!,
            likeliest: likeliest[row]!,
            delay: delays ? delays[row]! * this.shape.delayScale! : NaN,
          });
        });
      });
    }
    return examples.map((example) => predictions.get(keyOf(example))!);
  }
}

export const keyOf = ({ window, symbol }: Example): string => window + String.fromCharCode(symbol);
