// What the swarm and adaptive training each add to bilstm, on the method's own data.
// Usage: node dist/bench/neural/bilstm.js DATA_DIR [backtest flags]
import { join } from 'node:path';
import { backtest } from '../forecast/backtest.js';

const [dataDir = '', ...flags] = process.argv.slice(2);
const TASK = ['--model', 'bilstm', '--target', 'request', '--horizon', '12', '--period', '7d'];
/** What one would pick without a search: the middle of the swarm's range. */
const UNSEARCHED = ['--layers', '26,26'];

function report(variant: string, ...changes: string[]): string {
  const [score] = backtest(join(dataDir, 'qps/Workload35.csv'), ...TASK, ...flags, ...changes);
  if (!score?.summary) throw new Error('backtest gave no result');
  const { rmse, mae, q, summary } = score;
  console.log(
    `| ${variant} | ${rmse.toFixed(0)} | ${mae.toFixed(0)} | ${q.toFixed(3)} | ${summary} |`,
  );
  return summary;
}

console.log('| Variant | RMSE | MAE | Q | Fit |\n|---|--:|--:|--:|---|');
const [, first = '', second = '', epochs = ''] =
  /layers (\d+) and (\d+) .*, (\d+) epoch/.exec(report('Default')) ?? [];
const found = ['--layers', `${first},${second}`];
report('No swarm', ...UNSEARCHED);
report('Fixed rate, as many epochs', ...found, '--no-adaptive', '--epochs', epochs);
report('No time of day or week', ...found, '--no-calendar');
