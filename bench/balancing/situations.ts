import { seededRandom, type Random } from '../../src/random.js';
import type { Conditions } from '../../src/simulator/modelled-host.js';
import type { Query } from '../harness/traffic.js';
import { MEAN_MS_WITH_REPORTS, RECORD_MS, recordRead, withReports } from './queries.js';
import { mean, type Trace } from './traces.js';

/** A fleet, what befalls its hosts, and the traffic that it gets. */
export interface Situation {
  readonly title: string;
  readonly cores: readonly number[];
  /** The share that traffic uses of the capacity that other work leaves. */
  readonly load: number;
  /** The share of the CPU that other work takes on average. */
  readonly lost?: number;
  /** The mean work of a query. */
  readonly meanMs?: number;
  readonly query: (random: Random) => Query;
  /** The state of a host, by seconds since the warm-up ended. */
  readonly conditions: (host: number, second: number) => Partial<Conditions>;
  readonly balancers?: number;
}

const MIXED_CORES = [4, 2, 3, 4, 2];
const USUAL_LOAD = 0.55;
const TURN_SECONDS = 8;
const LOST_IN_TURN = 0.9;
const MEAN_LOST = LOST_IN_TURN / MIXED_CORES.length;
/** Every host has had its turn after this long. */
export const CYCLE_SECONDS = TURN_SECONDS * MIXED_CORES.length;

const wrap = (value: number, length: number): number => ((value % length) + length) % length;

/** Requests a second. */
export function rateOf({ load, cores, lost = 0, meanMs = RECORD_MS }: Situation): number {
  return (load * mean(cores) * cores.length * (1 - lost) * 1000) / meanMs;
}

export function takingTurns(load = USUAL_LOAD): Situation {
  return {
    title: `Hosts take turns, ${Math.round(load * 100)}% load`,
    cores: MIXED_CORES,
    load,
    lost: MEAN_LOST,
    query: recordRead,
    conditions: (host, second) => {
      const turn = Math.floor(wrap(second, CYCLE_SECONDS) / TURN_SECONDS);
      return { cpu: turn === host ? LOST_IN_TURN : 0 };
    },
  };
}

export function calm(): Situation {
  const cores = [3, 3, 3, 3, 3];
  return {
    title: 'Calm, even fleet',
    cores,
    load: USUAL_LOAD,
    query: recordRead,
    conditions: () => ({}),
  };
}

export function fourBalancers(): Situation {
  return { ...takingTurns(), title: 'Four balancers', balancers: 4 };
}

export function memoryRunsOut(): Situation {
  return {
    title: 'Memory runs out',
    cores: MIXED_CORES,
    load: USUAL_LOAD,
    query: recordRead,
    conditions: (host, second) =>
      host === 0 ? { memory: Math.min(0.995, 0.85 + second / 100) } : {},
  };
}

/** Every two seconds a host all but stops for one, which is over before its agent can tell. */
export function briefStalls(): Situation {
  return {
    title: 'Brief stalls',
    cores: MIXED_CORES,
    load: 0.4,
    query: recordRead,
    conditions: (host, second) => {
      const isStalled = Math.floor(wrap(second, 2 * MIXED_CORES.length)) === 2 * host;
      return { cpu: isStalled ? 1 : 0 };
    },
  };
}

export function cheapAndHeavy(): Situation {
  return {
    ...takingTurns(),
    title: 'Cheap and 3 s queries',
    meanMs: MEAN_MS_WITH_REPORTS,
    query: withReports(recordRead),
  };
}

/** Each host replays a busy trace from a random place. */
export function replayed(traces: readonly Trace[], seed: number): Situation {
  const random = seededRandom(seed);
  const starts = MIXED_CORES.map(() => random());
  const cpuAt = (host: number, second: number): number => {
    const trace = traces[host % traces.length] ?? [];
    return trace[wrap(Math.floor((starts[host] ?? 0) * trace.length + second), trace.length)] ?? 0;
  };
  return {
    title: 'Real traces',
    cores: MIXED_CORES,
    load: USUAL_LOAD,
    lost: mean(traces.flat()),
    query: recordRead,
    conditions: (host, second) => ({ cpu: cpuAt(host, second) }),
  };
}
