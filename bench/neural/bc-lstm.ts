// bc-lstm against a plain LSTM and the last value, on five-minute CPU. Ratios are of MSE, or of
// MSSE with --segments. A set of several files gives the median.
// Usage: node dist/bench/neural/bc-lstm.js DATA_DIR HORIZON,HORIZON [backtest flags]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { median } from '../../src/forecast/backtest/comparison.js';
import { backtest } from '../forecast/backtest.js';

const SETS = ['google2019-cluster-5min', 'google2011-machine-5min', 'alibaba2018-machines-5min'];
const MODELS = ['--model', 'bc-lstm,lstm,last-value', '--target', 'cpu'];

const [dataDir = '', horizons = '6,36', ...flags] = process.argv.slice(2);

console.log('| Set | Horizon | Error | ÷ plain LSTM | ÷ last value |\n|---|--:|--:|--:|--:|');
for (const horizon of horizons.split(',')) {
  for (const set of SETS) {
    const folder = join(dataDir, 'host', set);
    const files = readdirSync(folder).map((name) => join(folder, name));
    const scores = backtest(...files, ...MODELS, '--horizon', horizon, ...flags);
    const errorsOf = (name: string): number[] =>
      scores.filter(({ model }) => model === name).map(({ mse, msse }) => msse ?? mse);
    const own = errorsOf('bc-lstm');
    const ratios = ['lstm', 'last-value'].map((rival) =>
      median(errorsOf(rival).map((error, file) => (own[file] ?? NaN) / error)).toFixed(3),
    );
    console.log(`| ${set} | ${horizon} | ${median(own).toPrecision(3)} | ${ratios.join(' | ')} |`);
  }
}
