import { setTimeout as sleep } from 'node:timers/promises';
import { chainvane } from '../contenders/chainvane.js';
import type { Contender } from '../contenders/contender.js';
import { httpProxy } from '../contenders/node-scripts.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { Traffic, type Load } from '../harness/traffic.js';
import { startModelledFleet, type ModelledFleet } from './modelled-fleet.js';
import { balanceRead } from './queries.js';
import type { Benchmark, Settings } from './settings.js';

type Row = (string | number)[];
interface Status {
  pools: { nodes: { forecast: number[] }[] }[];
}

const RATE = 500;
const FORECAST_LIMIT_MS = 10_000;

/** Seconds from every host turning busy until every node's forecast says so. */
async function forecastDelay(fleet: ModelledFleet, admin: string): Promise<number> {
  for (const { host } of fleet.upstreams) host.set({ cpu: 0.9 });
  const start = performance.now();
  while (performance.now() - start < FORECAST_LIMIT_MS) {
    await sleep(200);
    const { pools } = (await (await fetch(`${admin}/api/status`)).json()) as Status;
    if (pools[0]?.nodes.every(({ forecast }) => (forecast[0] ?? 1) < 0.6)) {
      return (performance.now() - start) / 1000;
    }
  }
  return Infinity;
}

function manyNodes(count: number, { quick, seed }: Settings): Promise<Row> {
  return Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, Array<number>(count).fill(4));
    const running = await chainvane().start(scope, fleet);
    const traffic = new Traffic(scope, [running.url]);
    // Probing follows the blocks, so each measurement spans one whole block time.
    const seconds = quick ? 2 : fleet.blockTime / 1000;
    const load = { rate: RATE, seconds, seed, query: balanceRead };
    await traffic.run({ ...load, seconds: 2 * seconds });
    const before = running.process.cpuMs();
    const { all: tally } = await traffic.run(load);
    const busy = { tally, micros: ((running.process.cpuMs() - before) * 1000) / tally.count };
    const cpuBefore = running.process.cpuMs();
    await sleep(seconds * 1000);
    const idleShare = (running.process.cpuMs() - cpuBefore) / (seconds * 1000);
    return [
      count,
      idleShare * 100,
      busy.micros - (idleShare * 1e6) / RATE,
      busy.tally.p99,
      await forecastDelay(fleet, running.admin),
      running.process.memory('peak'),
    ];
  });
}

/** `connections` stay open and take turns to send. */
function strain(
  title: string,
  contender: Contender,
  connections: number,
  load: Load,
): Promise<Row> {
  return Scope.run(async (scope) => {
    const fleet = await startModelledFleet(scope, [4, 4, 4]);
    const { url, process } = await contender.start(scope, fleet);
    const before = process.memory();
    const { all } = await new Traffic(scope, Array<string>(connections).fill(url)).run(load);
    return [
      `${title}, ${contender.name}`,
      all.count,
      all.failed,
      all.p99,
      process.sockets(),
      before,
      process.memory('peak'),
    ];
  });
}

export const scale: Benchmark = async (settings) => {
  const { seed } = settings;
  const fleets: Row[] = [];
  for (const count of [5, 50, 500]) fleets.push(await manyNodes(count, settings));
  const small = { rate: RATE, seconds: 12, seed, query: balanceRead };
  const strains: Row[] = [];
  for (const contender of [chainvane(), httpProxy]) {
    strains.push(await strain('5,000 connections', contender, 5000, small));
  }
  const fleetHead = ['Nodes', 'Idle CPU, % of a core', 'Further CPU per request, µs', 'p99, ms'];
  const strainHead = ['', 'Requests', 'Failed', 'p99, ms', 'Sockets open'];
  return {
    markdown: [
      table([...fleetHead, 'Load step to all forecasts, s', 'Peak memory, MB'], fleets),
      table([...strainHead, 'Memory before, MB', 'Peak memory, MB'], strains),
    ].join('\n\n'),
  };
};
