import type { ModelFlag } from '../model.js';

export const trainingFlags: ModelFlag[] = [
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
];
