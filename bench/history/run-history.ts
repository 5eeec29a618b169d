import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FleetEvent } from '../../src/events.js';
import { seededRandom } from '../../src/random.js';
import { BalancerProcess, type Progress } from './balancer-process.js';
import { checkHistory, type Violation } from './check-history.js';
import { Clients } from './clients.js';
import { timestamp, type History } from './history.js';
import type { ReadBatch } from './read-log.js';
import { schedule, type Episode } from './schedule.js';
import type { Stage, Subject } from './subject.js';
import { isDown, isHealthy, NotSeen, PATIENCE_MS, untilSeen } from './watch.js';
import { workloads } from './workloads.js';

export interface Counts {
  reads: number;
  /** Those that no cache may hold, so that each reached a node. */
  uncachedReads: number;
  /** Those that came over a socket, and not from inside the balancer's process. */
  socketReads: number;
  episodes: number;
  faults: number;
  restarts: number;
  /** The restarts that began with SIGKILL. */
  kills: number;
}

export interface RunOptions {
  readonly seed: number;
  /** Asked after each episode of faults. */
  readonly isDone: (counts: Readonly<Counts>) => boolean;
  /** Readers on sockets, and how long each rests between its reads. */
  readonly clients?: number;
  readonly restMs?: number;
  /** Adds readers inside each balancer's process. */
  readonly direct?: { readonly perSecond: number; readonly uncachedShare: number };
  readonly balancers?: number;
  /** False takes the write look-ups from the adapter, to show that the checker can fail. */
  readonly tracksWrites?: boolean;
  /** Added to the pool's config, and to the top of the config. */
  readonly pool?: Record<string, unknown>;
  readonly config?: Record<string, unknown>;
  /** Told of each fault and each event, for finding the cause of a violation. */
  readonly narrate?: (line: string) => void;
}

export interface Report extends Readonly<Counts> {
  /** Those that failed with fewer than two healthy nodes are no violation. */
  readonly failedReads: number;
  /** Those acknowledged with an id. */
  readonly writes: number;
  /** Those of them that reached no block, and how many of these were reported. */
  readonly missingWrites: number;
  readonly reportedWrites: number;
  readonly falls: number;
  readonly violations: readonly Violation[];
}

const FALL_EVENTS = ['reorg', 'rollback', 'abandoned', 'reset', 'shared-fall'];
/** Short, so that a hung node holds its clients for part of an episode and not for a minute. */
const TIMEOUTS = { probe: '3s', attempt: '4s' };
const FLUSH_MS = 50;
/** A balancer rightly waits for as long as a node holds a write, which may be longer than a run. */
const STRANDED_AFTER_MS = 15_000;

/** Drives clients through a seeded schedule of faults, stops the subject, and judges the history. */
export function runHistory(subject: Subject, options: RunOptions): Promise<Report> {
  return new Run(subject, options).run();
}

class Run {
  private readonly history: History;
  private readonly counts: Counts = {
    ...{ reads: 0, uncachedReads: 0, socketReads: 0 },
    ...{ episodes: 0, faults: 0, restarts: 0, kills: 0 },
  };
  private readonly dir = mkdtempSync(join(tmpdir(), 'chainvane-history-'));
  private readonly balancers: BalancerProcess[];
  private readonly clients: Clients;

  constructor(
    private readonly subject: Subject,
    private readonly options: RunOptions,
  ) {
    const { nodes } = subject;
    this.history = {
      ...{ nodes, reads: [], failedReads: [], falls: [], outages: [] },
      ...{ appliedWrites: [], missingWrites: [] },
      reportedWrites: new Set(),
    };
    const { seed, balancers: length = 1, tracksWrites } = options;
    const main = { timeouts: TIMEOUTS, ...subject.pool, ...options.pool };
    const workload = Object.keys(workloads).find((name) => workloads[name] === subject.workload);
    this.balancers = Array.from({ length }, (_, index) => {
      const direct = workload &&
        options.direct && { ...options.direct, workload, seed: seed + index };
      return new BalancerProcess(
        join(this.dir, `${index}`),
        { pools: { main }, ...options.config },
        {
          direct: direct || undefined,
          tracksWrites,
          onEvent: (event) => this.noteEvent(event),
          onProgress: (progress) => this.noteProgress(progress),
        },
      );
    });
    this.clients = new Clients(subject, this.balancers);
  }

  async run(): Promise<Report> {
    const { subject, balancers, clients, history, counts } = this;
    const { seed, isDone, clients: readers = 16, restMs = 0 } = this.options;
    const flush = (): void => void (counts.socketReads += this.noteReads(clients.log.take()));
    const flushing = setInterval(flush, FLUSH_MS);
    const stuck: Violation[] = [];
    try {
      await Promise.all(balancers.map((balancer) => balancer.start()));
      await untilSeen(balancers, 'healthy', isHealthy);
      clients.start(readers, restMs, seed);
      for (const balancer of balancers) balancer.startReading();
      const episodes = schedule(subject, balancers.length, seededRandom(seed));
      for (; !isDone(counts); counts.episodes++) await this.play(episodes.next().value);
      await clients.stop();
      await this.findMissingWrites();
    } catch (error) {
      if (!(error instanceof NotSeen)) throw error;
      stuck.push({ kind: 'stuck', detail: error.message });
    } finally {
      await Promise.all([clients.stop(), ...balancers.map((balancer) => balancer.stop())]);
      await subject.stop();
      clearInterval(flushing);
      rmSync(this.dir, { recursive: true, force: true });
    }
    flush();
    history.appliedWrites = subject.appliedWrites();
    const { failedReads, missingWrites, reportedWrites, falls } = history;
    return {
      ...counts,
      failedReads: failedReads.length,
      writes: clients.acknowledged.length,
      missingWrites: missingWrites.length,
      reportedWrites: missingWrites.filter(({ id }) => reportedWrites.has(id)).length,
      falls: falls.length,
      violations: [...stuck, ...checkHistory(history)],
    };
  }

  private async play({ strikes, blocks, restart, seed }: Episode): Promise<void> {
    const { subject, balancers, history } = this;
    const outages = strikes.map(({ fault: { name, ledger, mayFall, splits }, nodes }) => {
      const isEvenSplit = splits === true && subject.nodes.length <= 2;
      const period = { start: timestamp(), end: Infinity };
      return { fault: name, nodes, ledger, mayFall: mayFall ?? isEvenSplit, ...period };
    });
    history.outages.push(...outages);
    this.counts.faults += outages.length;
    const faults = strikes
      .map(({ fault, nodes }) => `"${fault.name}" on ${nodes.join()}`)
      .join(' and ');
    this.narrate(faults);
    const stage: Stage = {
      random: seededRandom(seed),
      seenDown: (names) =>
        untilSeen(balancers, 'down', (node) => !names.includes(node.name) || isDown(node)),
      blockStateFiles: () => balancers.forEach((balancer) => balancer.blockState()),
      killBalancers: (meanwhile) => this.restart(balancers, 'SIGKILL', meanwhile),
    };
    await Promise.all(strikes.map(async ({ fault, nodes }) => await fault.start(nodes, stage)));
    await sleep((blocks * subject.blockTime) / 2);
    if (restart)
      await this.restart(balancers.slice(restart.which, restart.which + 1), restart.signal);
    await sleep((blocks * subject.blockTime) / 2);

    this.narrate('healing');
    for (const balancer of balancers) balancer.unblockState();
    await subject.heal();
    // Until a probe has seen the healed nodes, a healthy state could be an old one.
    await sleep(subject.blockTime);
    await untilSeen(balancers, `healthy after ${faults}`, isHealthy);
    for (const outage of outages) outage.end = timestamp();
  }

  private async restart(
    balancers: readonly BalancerProcess[],
    signal: NodeJS.Signals,
    meanwhile?: () => unknown,
  ): Promise<void> {
    const { counts } = this;
    this.narrate(signal);
    await Promise.all(balancers.map((balancer) => balancer.stop(signal)));
    await meanwhile?.();
    await Promise.all(balancers.map((balancer) => balancer.start()));
    counts.restarts++;
    if (signal === 'SIGKILL') counts.kills++;
  }

  /** Gives the last writes time to confirm, and the balancers time to give up on the others. */
  private async findMissingWrites(): Promise<void> {
    const { subject, balancers, history } = this;
    const start = timestamp();
    const isPending = (): boolean => balancers.some(({ pending }) => pending.length > 0);
    const waitUpTo = async (ms: number): Promise<void> => {
      do await sleep(3 * subject.blockTime);
      while (isPending() && timestamp() < start + ms);
    };
    await waitUpTo(STRANDED_AFTER_MS);
    if (isPending()) await subject.expirePools?.();
    await waitUpTo(PATIENCE_MS);
    for (const write of this.clients.acknowledged) {
      if (!(await subject.isInChain(write.ledger, write.id))) history.missingWrites.push(write);
    }
  }

  private noteEvent({ kind, at, ledger = '', message }: FleetEvent): void {
    if (FALL_EVENTS.includes(kind)) this.history.falls.push({ at, ledger, message });
    this.narrate(`  ${kind} ${ledger}: ${message}`);
  }

  private noteProgress({ batch, lost }: Progress): void {
    this.noteReads(batch);
    for (const id of lost) this.history.reportedWrites.add(id);
  }

  private noteReads({ count, uncached, reads, failed }: ReadBatch): number {
    this.counts.reads += count;
    this.counts.uncachedReads += uncached;
    this.history.reads.push(...reads);
    this.history.failedReads.push(...failed);
    return count;
  }

  private narrate(line: string): void {
    this.options.narrate?.(`${(timestamp() / 1000).toFixed(3)} ${line}`);
  }
}
