import { seededRandom, type Random } from '../../src/random.js';
import { MEAN_MS_WITH_REPORTS, RECORD_MS, recordRead, withReports, work } from './queries.js';
import type { Situation } from './situations.js';

const SMALL_HOSTS = [1, 2, 1, 2, 1];
/** Schedules are laid out over these seconds, counted from the end of the warm-up. */
const [FIRST_SECOND, LAST_SECOND] = [-1000, 4000];
const STALL_SECONDS = 1.5;

/** The start of each of one host's jobs, in seconds. */
type Starts = (random: Random) => number[];

/** Each host has a period of its own from this range, and each run may be early or late. */
function every(shortest: number, longest: number, jitter: number): Starts {
  return (random) => {
    const period = shortest + (longest - shortest) * random();
    const starts: number[] = [];
    for (let due = FIRST_SECOND + period * random(); due < LAST_SECOND; due += period) {
      starts.push(due + jitter * (2 * random() - 1));
    }
    return starts;
  };
}

function atRandom(meanGap: number): Starts {
  return (random) => {
    const starts: number[] = [];
    for (let start = FIRST_SECOND; start < LAST_SECOND;) {
      starts.push((start -= meanGap * Math.log(1 - random())));
    }
    return starts;
  };
}

function jobs(seed: number, starts: Starts, seconds: number, cpu: number): Situation['conditions'] {
  const random = seededRandom(seed);
  const hosts = SMALL_HOSTS.map(() => starts(random));
  return (host, second) => {
    const isRunning = hosts[host]?.some((start) => second >= start && second < start + seconds);
    return { cpu: isRunning ? cpu : 0 };
  };
}

/**
 * Half are reads and half writes, and each needs about `meanMs` of a core. The writes are transfers,
 * which any node passes on, whereas only its forger can take a side chain's.
 */
export function readOrWrite(meanMs: number): Situation['query'] {
  return (random) => {
    const headers = work(random, meanMs);
    if (random() < 0.5) return { ...recordRead(random), headers, group: 'reads' };
    const args = [1, `A${Math.floor(random() * 1e9)}`];
    return {
      method: 'PUT',
      path: '/api/transactions',
      headers: { ...headers, 'content-type': 'application/json' },
      body: JSON.stringify({ secret: 'bench', fee: '10000000', type: 1, args }),
      group: 'writes',
    };
  };
}

const usualQuery = readOrWrite(RECORD_MS);

export function recurringStalls(seed: number, jitter = 0.2): Situation {
  return {
    title: 'A 1.5 s stall on each host, every 10 to 17 s',
    cores: SMALL_HOSTS,
    load: 0.4,
    lost: STALL_SECONDS / 13.5,
    query: usualQuery,
    conditions: jobs(seed, every(10, 17, jitter), STALL_SECONDS, 1),
  };
}

export function randomStalls(seed: number): Situation {
  return {
    ...recurringStalls(seed),
    title: 'The same stalls, at random',
    conditions: jobs(seed, atRandom(13.5), STALL_SECONDS, 1),
  };
}

export function minuteJobs(seed: number): Situation {
  return {
    title: 'A 6 s job on each host, every 45 to 60 s, and 3 s reports',
    cores: SMALL_HOSTS,
    load: 0.4,
    lost: 0.1,
    meanMs: MEAN_MS_WITH_REPORTS,
    query: withReports(usualQuery),
    conditions: jobs(seed, every(45, 60, 0.5), 6, 0.95),
  };
}
