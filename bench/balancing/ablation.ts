import { chainvane } from '../contenders/chainvane.js';
import { table } from '../harness/report.js';
import { percentiles, tracedIfGiven } from './latency.js';
import { race } from './race.js';
import type { Benchmark } from './settings.js';
import { briefStalls, takingTurns } from './situations.js';

const VARIANTS = [
  { name: '`residual-share`', pool: { policy: 'residual-share' } },
  { name: '`least-latency`', pool: { policy: 'least-latency' } },
  { name: '`headroom`, `last-value`', forecaster: 'last-value' },
  { name: '`headroom`, `lof-arima-bp`', forecaster: 'lof-arima-bp' },
  { name: 'The same, no hedging', pool: { hedge: false } },
].map(chainvane);

/** What the agents, the forecast and hedging each add. */
export const ablation: Benchmark = async (settings) => {
  const rows: string[][] = [];
  for (const situation of [takingTurns(), briefStalls(), ...tracedIfGiven(settings)]) {
    const finishers = await race(situation, VARIANTS, settings);
    rows.push([situation.title, ...finishers.map(percentiles)]);
  }
  return { markdown: table(['p50 / p99, ms', ...VARIANTS.map(({ name }) => name)], rows) };
};
