import type { ModelFlag } from '../model.js';
import { trainingFlags } from '../neural/flags.js';

export const flags: ModelFlag[] = [
  { flag: '--frames <count>', help: 'steps that bc-lstm reads (default: 26; 39 for segments)' },
  { flag: '--frame-width <count>', help: 'values in each of those steps (default: 3)' },
  { flag: '--units <count>', help: 'filters in bc-lstm (default: 6), or units in lstm (16)' },
  ...trainingFlags,
];
