import { setTimeout as sleep } from 'node:timers/promises';
import { seededRandom, type Random } from '../../src/random.js';
import type { Faults } from '../../src/simulator/node-state.js';
import type { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { chainvane } from '../contenders/chainvane.js';
import { lineChart } from '../harness/charts.js';
import type { MeasuredProcess } from '../harness/measured-process.js';
import { table } from '../harness/report.js';
import { Scope } from '../harness/scope.js';
import { percentile } from '../harness/tally.js';
import { Traffic, type Query } from '../harness/traffic.js';
import { startModelledFleet } from './modelled-fleet.js';
import { balanceRead, recordRead } from './queries.js';
import type { Benchmark } from './settings.js';

const FAULT_MS = 5000;
/** Longer than any idle timeout, so that a socket that is still open is in use or leaked. */
const SETTLE_MS = 12_000;

const NODE_FAULTS: Faults[] = [
  ...(['html', 'cut-off', 'hang', 'reset', 'drop'] as const).map((answer) => ({ answer })),
  { booting: true },
  { syncing: true },
  { sideChain: 'dead' },
  { slowMs: 500 },
  { clockOffsetMs: 600_000 },
];
const FAULTS: ((node: SimulatedNode) => unknown)[] = [
  ...NODE_FAULTS.map((faults) => (node: SimulatedNode) => (node.faults = faults)),
  (node) => node.stop(),
  (node) => node.records.fallBehind(3),
  (node) => node.main.freeze(),
  (node) => node.main.freeze(9_000_000),
  (node) => node.main.fork(2),
];

/** Private reads of both ledgers, and ever new blocks to turn the cache over. */
function query(random: Random): Query {
  const pick = random();
  if (pick < 0.5) return recordRead(random);
  if (pick < 0.75) return balanceRead(random);
  return { path: `/api/v2/blocks/${Math.floor(random() * 90_000)}` };
}

/** The fewest in some seconds, since probes that overlap open a connection for a while. */
async function socketsAtRest(process: MeasuredProcess): Promise<number> {
  await sleep(SETTLE_MS);
  let fewest = Infinity;
  for (let look = 0; look < 10; look++) {
    fewest = Math.min(fewest, process.sockets());
    await sleep(500);
  }
  return fewest;
}

export const soak: Benchmark = ({ quick, seed }) =>
  Scope.run(async (scope) => {
    const seconds = quick ? 30 : 1800;
    const fleet = await startModelledFleet(scope, [2, 2, 2, 2, 2], { blockTime: 2000 });
    const { url, process } = await chainvane().start(scope, fleet);
    const socketsBefore = await socketsAtRest(process);

    const random = seededRandom(seed);
    const pick = <Item>(items: readonly Item[]): Item =>
      items[Math.floor(random() * items.length)] as Item;
    const heal = (): void => {
      for (const { node } of fleet.upstreams) void node.start().then(() => node.heal());
    };
    const memory: number[] = [];
    const { all } = await Scope.run(async (faulty) => {
      faulty.defer(heal);
      faulty.every(FAULT_MS, () => {
        memory.push(process.memory());
        heal();
        setImmediate(() => pick(FAULTS)(pick(fleet.upstreams).node));
      });
      return new Traffic(faulty, [url]).run({ rate: 100, seconds, seed, query });
    });
    const socketsAfter = await socketsAtRest(process);

    const quarter = (index: number): number =>
      percentile(memory.slice((index * memory.length) / 4, ((index + 1) * memory.length) / 4), 0.5);
    const peak = process.memory('peak');
    const rows = [
      ['Reads', all.count],
      ['Failed', all.failed],
      ['Went back in time', all.stale],
      [
        'Median memory in each quarter of the run, MB',
        [0, 1, 2, 3].map((index) => quarter(index).toFixed(1)).join(', '),
      ],
      ['Peak memory, MB', peak],
      ['Sockets at rest, before and after', `${socketsBefore}, ${socketsAfter}`],
    ];
    return {
      markdown: table([`${seconds} s with a new fault every ${FAULT_MS / 1000} s`, ''], rows),
      chart: lineChart('Resident memory in MB', memory, seconds),
    };
  });
