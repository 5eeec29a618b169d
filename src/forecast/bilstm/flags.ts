import type { ModelFlag } from '../model.js';
import { trainingFlags } from '../neural/flags.js';

export const flags: ModelFlag[] = [
  { flag: '--lookback <steps>', help: 'past values that bilstm reads (default: 12)' },
  { flag: '--layers <h1,h2>', help: "bilstm's layer sizes, in place of the swarm's search" },
  { flag: '--particles <count>', help: 'particles in the swarm (default: 6; published: 50)' },
  { flag: '--rounds <count>', help: 'rounds of the swarm (default: 4; published: 30)' },
  { flag: '--trial-epochs <count>', help: 'most epochs for each candidate (default: 3)' },
  ...trainingFlags,
];
