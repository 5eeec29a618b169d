import { autoOptions } from './models/auto.js';
import { liveOptions, trainingOptions } from './neural/options.js';

/**
 * The models' own command-line flags, listed apart so that `--help` loads no model.
 * `--lags <count>` arrives as the string `options.lags`, and `--no-calendar` as
 * `options.calendar === false`.
 */
export const MODEL_FLAGS: readonly { flag: string; help: string }[] = [
  { flag: '--order <p,1,q|bic>', help: 'ARIMA order, or bic to choose it (default: 1,1,1)' },
  { flag: '--window <steps>', help: 'values that ARIMA is fitted to (default: 300)' },
  {
    flag: '--threshold <factor>',
    help: 'outlier factor over which ARIMA is corrected (default: chosen from recent errors)',
  },
  { flag: '--lags <count>', help: 'past values that ridge regression reads (default: 64)' },
  { flag: '--lookback <steps>', help: 'past values that bilstm reads (default: 12)' },
  { flag: '--layers <h1,h2>', help: "bilstm's layer sizes, in place of the swarm's search" },
  { flag: '--particles <count>', help: 'particles in the swarm (default: 6; published: 50)' },
  { flag: '--rounds <count>', help: 'rounds of the swarm (default: 4; published: 30)' },
  { flag: '--trial-epochs <count>', help: 'most epochs for each candidate (default: 3)' },
  { flag: '--frames <count>', help: 'steps that bc-lstm reads (default: 26; 39 for segments)' },
  { flag: '--frame-width <count>', help: 'values in each of those steps (default: 3)' },
  { flag: '--units <count>', help: 'filters in bc-lstm (default: 6), or units in lstm (16)' },
  { flag: '--backend <name>', help: 'wasm, or tensorflow to train on tfjs-node (default: wasm)' },
  { flag: '--threads <count>', help: 'networks trained at once (default: one for each core)' },
  { flag: '--epochs <count>', help: 'most epochs to train a network for (default: 500)' },
  { flag: '--epoch-size <count>', help: 'most examples in an epoch (default: 1024)' },
  { flag: '--learning-rate <rate>', help: "a network's first learning rate (default: 0.005)" },
  {
    flag: '--patience <epochs>',
    help: 'stall that halves the rate; three in a row stop training (default: 3)',
  },
  { flag: '--no-calendar', help: "leave time of day and week out of a network's inputs" },
  { flag: '--no-adaptive', help: 'keep the learning rate fixed, and train for all --epochs' },
  {
    flag: '--candidates <names>',
    help: 'models that auto blends (default: last-value,arima,lof-arima-bp,ridge,analogue)',
  },
];

const optionFor = (flag: string): string =>
  flag.replace(/^--(no-)?| .*/g, '').replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase());

/** Every option that some built-in forecaster reads. They share one list, as `auto` hands its on. */
export const FORECASTER_OPTIONS = [
  ...new Set([
    ...MODEL_FLAGS.map(({ flag }) => optionFor(flag)),
    ...[autoOptions, liveOptions, trainingOptions].flatMap(({ shape }) => Object.keys(shape)),
  ]),
];
