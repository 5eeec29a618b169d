import type { ModelFlag } from '../model.js';

export const flags: ModelFlag[] = [
  {
    flag: '--candidates <names>',
    help: 'models that auto blends (default: last-value,arima,lof-arima-bp,ridge,analogue)',
  },
];
