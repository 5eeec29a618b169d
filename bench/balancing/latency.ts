import { chainvane } from '../contenders/chainvane.js';
import { PEERS } from '../contenders/peers.js';
import { barChart, type BarGroup } from '../harness/charts.js';
import { figure, table, type Report } from '../harness/report.js';
import { race, type Finisher } from './race.js';
import type { Benchmark, Settings } from './settings.js';
import * as situations from './situations.js';

const CONTENDERS = [chainvane(), ...PEERS];

async function compare(list: readonly situations.Situation[], settings: Settings): Promise<Report> {
  const rows: string[][] = [];
  const groups: BarGroup[] = [];
  for (const situation of list) {
    const finishers = await race(situation, CONTENDERS, settings);
    const [ours = NaN, ...theirs] = finishers.map(({ all }) => all.p99);
    const ratio = ours / Math.min(...theirs);
    rows.push([situation.title, ...finishers.map(percentiles), ratio.toFixed(2)]);
    const heavy = finishers.flatMap(({ groups }) => groups.get('reports') ?? []);
    if (heavy.length > 0) {
      rows.push(['The 3 s queries alone, p50', ...heavy.map(({ p50 }) => figure(p50)), '']);
    }
    const bars = finishers.map(({ name, all }) => ({ label: name, value: all.p99 }));
    groups.push({ label: situation.title, bars });
  }
  const head = ['p50 / p99, ms', ...CONTENDERS.map(({ name }) => name), 'p99 ÷ best peer'];
  return {
    markdown: table(head, rows),
    chart: barChart('p99 latency in ms (lower is better)', groups),
  };
}

export function percentiles({ all }: Finisher): string {
  const failures = all.failed > 0 ? ` (${figure(all.failed)} failed)` : '';
  return `${figure(all.p50)} / ${figure(all.p99)}${failures}`;
}

export function tracedIfGiven({ traces, seed }: Settings): situations.Situation[] {
  return traces === undefined ? [] : [situations.replayed(traces, seed)];
}

export const turns: Benchmark = (settings) =>
  compare(
    [0.4, 0.55, 0.7].map((load) => situations.takingTurns(load)),
    settings,
  );

export const variations: Benchmark = (settings) => {
  const { memoryRunsOut, cheapAndHeavy, fourBalancers } = situations;
  const list = [...tracedIfGiven(settings), memoryRunsOut(), cheapAndHeavy(), fourBalancers()];
  return compare(list, settings);
};

export const calm: Benchmark = (settings) => compare([situations.calm()], settings);
