import type { ModelFlag } from '../model.js';

export const flags: ModelFlag[] = [
  {
    flag: '--threshold <factor>',
    help: 'outlier factor over which ARIMA is corrected (default: chosen from recent errors)',
  },
];
