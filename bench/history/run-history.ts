import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeStatus } from '../../balancer/admin/status.js';
import type { FleetEvent } from '../../src/events.js';
import { seededRandom } from '../../src/random.js';
import { BalancerProcess } from './balancer-process.js';
import { checkHistory, type Violation } from './check-history.js';
import { Clients } from './clients.js';
import { timestamp, type History } from './history.js';
import { schedule, type Episode } from './schedule.js';
import type { Subject } from './subject.js';

export interface RunOptions {
  readonly seed: number;
  /** Asked after each episode of faults. */
  readonly isDone: (history: History, episodes: number) => boolean;
  readonly clients?: number;
  readonly balancers?: number;
  /** Added to the pool's config, and to the top of the config. */
  readonly pool?: Record<string, unknown>;
  readonly config?: Record<string, unknown>;
}

export interface Report {
  readonly reads: number;
  readonly uncachedReads: number;
  /** Those that failed with every node impaired are no violation. */
  readonly failedReads: number;
  readonly writes: number;
  readonly faults: number;
  readonly restarts: number;
  /** The restarts that began with SIGKILL. */
  readonly kills: number;
  readonly falls: number;
  readonly violations: readonly Violation[];
}

const FALL_EVENTS = ['rollback', 'abandoned', 'reset', 'shared-fall'];
/** Short, so that a hung node holds its clients for part of an episode and not for a minute. */
const TIMEOUTS = { probe: '3s', attempt: '4s' };
const POLL_MS = 50;
const PATIENCE_MS = 40_000;

/** Drives clients through a seeded schedule of faults, stops the subject, and judges the history. */
export async function runHistory(subject: Subject, options: RunOptions): Promise<Report> {
  const { seed, isDone, clients: clientCount = 16, balancers: count = 1 } = options;
  const { nodes, appliedWrites } = subject;
  const history: History = {
    nodes,
    appliedWrites,
    reads: [],
    failedReads: [],
    falls: [],
    outages: [],
  };
  const onEvent = ({ kind, at, ledger = '', message }: FleetEvent): void => {
    if (FALL_EVENTS.includes(kind)) history.falls.push({ at, ledger, message });
  };
  const dir = mkdtempSync(join(tmpdir(), 'chainvane-history-'));
  const main = { timeouts: TIMEOUTS, ...subject.pool, ...options.pool };
  const balancers = Array.from(
    { length: count },
    (_, index) =>
      new BalancerProcess(join(dir, `${index}`), { pools: { main }, ...options.config }, onEvent),
  );
  const clients = new Clients(subject, balancers, history);
  const signals: NodeJS.Signals[] = [];
  const stuck: Violation[] = [];
  try {
    await Promise.all(balancers.map((balancer) => balancer.start()));
    await until(balancers, 'healthy', isHealthy);
    clients.start(clientCount, seed);
    const episodes = schedule(subject, count, seededRandom(seed));
    for (let played = 0; !isDone(history, played); played++) {
      const episode = episodes.next().value;
      await play(episode, subject, balancers, history);
      if (episode.restart) signals.push(episode.restart.signal);
    }
  } catch (error) {
    if (!(error instanceof NotSeen)) throw error;
    stuck.push({ kind: 'stuck', detail: error.message });
  } finally {
    await clients.stop();
    await Promise.all([subject.stop(), ...balancers.map((balancer) => balancer.stop())]);
    rmSync(dir, { recursive: true, force: true });
  }
  return {
    reads: history.reads.length,
    uncachedReads: clients.uncachedReads,
    failedReads: history.failedReads.length,
    writes: appliedWrites.length,
    faults: history.outages.length,
    restarts: signals.length,
    kills: signals.filter((signal) => signal === 'SIGKILL').length,
    falls: history.falls.length,
    violations: [...stuck, ...checkHistory(history)],
  };
}

async function play(
  { strikes, blocks, restart, seed }: Episode,
  subject: Subject,
  balancers: readonly BalancerProcess[],
  history: History,
): Promise<void> {
  const outages = strikes.map(({ fault: { name, ledger, mayFall = false }, nodes }) => {
    return { fault: name, nodes, ledger, mayFall, start: timestamp(), end: Infinity };
  });
  history.outages.push(...outages);
  const stage = {
    random: seededRandom(seed),
    seenDown: (names: readonly string[]) =>
      until(balancers, 'down', (node) => !names.includes(node.name) || isDown(node)),
  };
  await Promise.all(strikes.map(async ({ fault, nodes }) => await fault.start(nodes, stage)));
  await sleep((blocks * subject.blockTime) / 2);
  if (restart) {
    await balancers[restart.which]?.stop(restart.signal);
    await balancers[restart.which]?.start();
  }
  await sleep((blocks * subject.blockTime) / 2);

  await subject.heal();
  // Until a probe has seen the healed nodes, a healthy state could be an old one.
  await sleep(subject.blockTime / 2);
  const faults = strikes.map(({ fault }) => fault.name).join(' and ');
  await until(balancers, `healthy after ${faults}`, isHealthy);
  for (const outage of outages) outage.end = timestamp();
}

function isDown({ ledgers }: NodeStatus): boolean {
  return Object.values(ledgers).every(({ state }) => state === 'down');
}

/** A resting node is used when no other can serve. */
function isHealthy({ ledgers }: NodeStatus): boolean {
  return Object.values(ledgers).every(
    ({ state, lag }) => lag === 0 && (state === 'healthy' || state === 'resting'),
  );
}

class NotSeen extends Error {}

/** Waits until every balancer has shown each node so, though not all at the same moment. */
async function until(
  balancers: readonly BalancerProcess[],
  goal: string,
  isSo: (node: NodeStatus) => boolean,
): Promise<void> {
  const deadline = timestamp() + PATIENCE_MS;
  for (const balancer of balancers) {
    const seen = new Set<string>();
    for (;;) {
      const nodes = (await balancer.status()).pools.flatMap((pool) => pool.nodes);
      for (const { name } of nodes.filter(isSo)) seen.add(name);
      const others = nodes.filter(({ name }) => !seen.has(name));
      if (others.length === 0) break;
      if (timestamp() > deadline) {
        const states = others.map(({ name, ledgers }) => `${name} ${JSON.stringify(ledgers)}`);
        throw new NotSeen(`nodes were not seen ${goal}: ${states.join(', ')}`);
      }
      await sleep(POLL_MS);
    }
  }
}
