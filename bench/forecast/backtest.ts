import { execFileSync } from 'node:child_process';
import { builtFile } from '../../src/built-file.js';
import type { ModelScore } from '../../src/forecast/backtest/comparison.js';

/** Runs `chainvane backtest` with time to spare, so that a busy machine gives the same figures. */
export function backtest(...args: string[]): ModelScore[] {
  const command = [builtFile('cli/main.js'), 'backtest', '--budget', '2h', '--json', ...args];
  const json = execFileSync(process.execPath, command, { encoding: 'utf8' });
  return (JSON.parse(json) as { results: ModelScore[] }).results;
}
