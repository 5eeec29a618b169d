import type { ModelFlag } from '../model.js';

export const flags: ModelFlag[] = [
  { flag: '--lags <count>', help: 'past values that ridge regression reads (default: 64)' },
];
