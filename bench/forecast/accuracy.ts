// Every model on every public set, through `chainvane backtest`. Each cell is the median over a
// set's files of MAE ÷ the last value's MAE, followed by the same for RMSE.
// Usage: node dist/bench/forecast/accuracy.js DATA_DIR [MODEL,MODEL] [backtest flags]
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { median, type ModelScore } from '../../src/forecast/backtest/comparison.js';
import { MODEL_NAMES } from '../../src/forecast/registry.js';
import { backtest } from './backtest.js';

const SETS: Record<string, string[]> = {
  'host/exathlon-1s': [],
  'host/alibaba2018-cluster-10s': [],
  'host/alibaba2018-machines-5min': [],
  'host/google2011-machine-5min': [],
  'host/google2019-cluster-5min': [],
  qps: ['--target', 'request', '--horizon', '12'],
};

const [dataDir = '', models = MODEL_NAMES.join(), ...flags] = process.argv.slice(2);

function scoresOn(set: string, model: string): ModelScore[] {
  const files = readdirSync(join(dataDir, set)).map((name) => join(dataDir, set, name));
  return backtest(...files, '--model', model, ...(SETS[set] ?? []), ...flags);
}

const sets = Object.keys(SETS).map((set) => ({ set, naive: scoresOn(set, 'last-value') }));
console.log(`| Model | ${Object.keys(SETS).join(' | ')} |\n|---${'|--:'.repeat(sets.length)}|`);
for (const model of models.split(',')) {
  const cells = sets.map(({ set, naive }) => {
    const scores = scoresOn(set, model);
    const ratio = (key: 'mae' | 'rmse'): string =>
      median(scores.map((score, file) => score[key] / (naive[file]?.[key] ?? NaN))).toFixed(3);
    return `${ratio('mae')} / ${ratio('rmse')}`;
  });
  console.log(`| \`${model}\` | ${cells.join(' | ')} |`);
}
