import type { ModelFlag } from '../model.js';

export const flags: ModelFlag[] = [
  { flag: '--order <p,1,q|bic>', help: 'ARIMA order, or bic to choose it (default: 1,1,1)' },
  { flag: '--window <steps>', help: 'values that ARIMA is fitted to (default: 300)' },
];
