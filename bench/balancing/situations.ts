import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { UserError } from '../../src/errors.js';
import { seededRandom, type Random } from '../../src/random.js';
import type { Conditions } from '../../src/simulator/modelled-host.js';
import type { Query } from '../harness/traffic.js';
import { RECORD_MS, recordRead, SIDE_CHAIN } from './queries.js';

/** A fleet, what befalls its hosts, and the traffic that it gets. */
export interface Situation {
  readonly title: string;
  readonly cores: readonly number[];
  /** Requests a second. */
  readonly rate: number;
  readonly query: (random: Random) => Query;
  /** The state of a host, by seconds since the warm-up ended. */
  readonly conditions: (host: number, second: number) => Partial<Conditions>;
  readonly balancers?: number;
}

const MIXED_CORES = [4, 2, 3, 4, 2];
const TURN_SECONDS = 8;
const LOST_IN_TURN = 0.9;
const MEAN_LOST = LOST_IN_TURN / MIXED_CORES.length;
/** Every host has had its turn after this long. */
export const CYCLE_SECONDS = TURN_SECONDS * MIXED_CORES.length;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);
const wrap = (value: number, length: number): number => ((value % length) + length) % length;

/** The rate that uses `load` of the capacity that other work leaves on average. */
function rateAt(load: number, cores: readonly number[], lost: number, ms = RECORD_MS): number {
  return (load * sum(cores) * (1 - lost) * 1000) / ms;
}

export function takingTurns(load: number): Situation {
  return {
    title: `Hosts take turns, ${Math.round(load * 100)}% load`,
    cores: MIXED_CORES,
    rate: rateAt(load, MIXED_CORES, MEAN_LOST),
    query: recordRead,
    conditions: (host, second) => {
      const turn = Math.floor(wrap(second, CYCLE_SECONDS) / TURN_SECONDS);
      return { cpu: turn === host ? LOST_IN_TURN : 0 };
    },
  };
}

export function calm(): Situation {
  const cores = [3, 3, 3, 3, 3];
  const rate = rateAt(0.55, cores, 0);
  return { title: 'Calm, even fleet', cores, rate, query: recordRead, conditions: () => ({}) };
}

export function fourBalancers(): Situation {
  return { ...takingTurns(0.55), title: 'Four balancers', balancers: 4 };
}

export function memoryRunsOut(): Situation {
  return {
    title: 'Memory runs out',
    cores: MIXED_CORES,
    rate: rateAt(0.55, MIXED_CORES, 0),
    query: recordRead,
    conditions: (host, second) =>
      host === 0 ? { memory: Math.min(0.995, 0.85 + second / 100) } : {},
  };
}

export function cheapAndHeavy(): Situation {
  const [heavyShare, heavyMs] = [0.008, 3000];
  const meanMs = heavyShare * heavyMs + (1 - heavyShare) * RECORD_MS;
  const report = { path: `${SIDE_CHAIN}/reports/yearly`, headers: { 'x-sim-work': `${heavyMs}` } };
  return {
    ...takingTurns(0.55),
    title: 'Cheap and 3 s queries',
    rate: rateAt(0.55, MIXED_CORES, MEAN_LOST, meanMs),
    query: (random) => (random() < heavyShare ? { ...report, group: 'heavy' } : recordRead(random)),
  };
}

/** The `cpu` columns of a folder's files that are busy enough to disturb a node. */
function busyTraces(folder: string): number[][] {
  const traces = readdirSync(folder)
    .filter((file) => file.endsWith('.csv'))
    .sort()
    .map((file) =>
      parse<{ cpu?: string }>(readFileSync(join(folder, file)), { columns: true, bom: true }).map(
        ({ cpu }) => Number(cpu),
      ),
    )
    .filter((trace) => sum(trace) / trace.length >= 0.1 && trace.every((cpu) => cpu <= 1));
  if (traces.length > 0) return traces;
  throw new UserError(
    `${folder} has no CSV file whose cpu column holds fractions with a mean of 0.1 or more`,
  );
}

/** Each host replays a busy trace from a random place. */
export function replayed(folder: string, seed: number): Situation {
  const traces = busyTraces(folder);
  const random = seededRandom(seed);
  const starts = MIXED_CORES.map(() => random());
  const cpuAt = (host: number, second: number): number => {
    const trace = traces[host % traces.length] ?? [];
    return trace[wrap(Math.floor((starts[host] ?? 0) * trace.length + second), trace.length)] ?? 0;
  };
  const lost = traces.flat();
  return {
    title: 'Real traces',
    cores: MIXED_CORES,
    rate: rateAt(0.55, MIXED_CORES, sum(lost) / lost.length),
    query: recordRead,
    conditions: (host, second) => ({ cpu: cpuAt(host, second) }),
  };
}
