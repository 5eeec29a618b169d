import { isWrite, type Call } from '../../../src/chains/call.js';
import type { Trace } from '../../proxy/trace.js';
import { ClientShares } from './client-shares.js';
import { Durations, quantile } from './durations.js';
import { ErrorRate } from './error-rate.js';
import { Filled } from './filled.js';
import { LATE_FACTOR, Latency, type Pace } from './latency.js';
import { isFailure, meaningOf } from './outcomes.js';
import { Trailing } from './trailing.js';

/** Adapters promise a bounded set of routes. This holds a careless one to it. */
const MAX_ROUTES = 200;

export type Tally = Filled<{ count: number }>;
const tally = (): Tally => new Filled(() => ({ count: 0 }));
const byLedger = (): Filled<ErrorRate> => new Filled(() => new ErrorRate());

/** What clients got over the last ten seconds. Null stands for no requests. */
export interface RecentTraffic {
  readonly perSecond: number;
  readonly failedRatio: number | null;
  readonly cachedRatio: number | null;
  readonly medianMs: number | null;
  readonly p99Ms: number | null;
}

export class PoolTraffic {
  /** The outcomes of each route. */
  readonly routes = new Filled(tally);
  readonly sources = tally();
  readonly durations = new Durations();
  readonly clients = new ClientShares();
  // Writes are judged apart, since every one of them could fail unseen among the reads.
  readonly reads = byLedger();
  readonly writes = byLedger();
  /** By ledger. */
  readonly latencies = new Filled(() => new Latency());
  requests = 0;
  failures = 0;
  retries = 0;
  hedges = 0;
  private readonly trailing = new Trailing();

  get recent(): RecentTraffic {
    const [perSecond = 0, failures = 0, cached = 0, ...counts] = this.trailing.perSecond;
    return {
      perSecond,
      failedRatio: perSecond > 0 ? failures / perSecond : null,
      cachedRatio: perSecond > 0 ? cached / perSecond : null,
      medianMs: quantile(counts, 0.5),
      p99Ms: quantile(counts, 0.99),
    };
  }

  outcomesOf(route: string): Tally {
    const { routes } = this;
    return routes.get(route) ?? routes.of(routes.size < MAX_ROUTES ? route : 'other');
  }

  roll(now: number): void {
    const cached = this.sources.get('cache')?.count ?? 0;
    this.trailing.note(now, [this.requests, this.failures, cached, ...this.durations.counts]);
    for (const rate of [...this.reads.values(), ...this.writes.values()]) rate.roll(now);
    this.clients.roll(now);
  }
}

export class NodeTraffic {
  readonly results = tally();
  readonly durations = new Durations();
  readonly errors = byLedger();
  /** Its failures are the answers that were late through no doing of their client. */
  lateness = new ErrorRate();
  /** How long a probe takes, which is the part of any answer's time that distance explains. */
  probeMs = 0;
  attempts = 0;
  faults = 0;
  private readonly trailing = new Trailing();

  get recent(): Pick<RecentTraffic, 'perSecond' | 'failedRatio'> {
    const [perSecond = 0, faults = 0] = this.trailing.perSecond;
    return { perSecond, failedRatio: perSecond > 0 ? faults / perSecond : null };
  }

  roll(now: number): void {
    this.trailing.note(now, [this.attempts, this.faults]);
    for (const rate of [this.lateness, ...this.errors.values()]) rate.roll(now);
  }
}

/** Counts requests as they finish. This runs on the request path, so it only adds to plain numbers. */
export class Traffic {
  /** Requests that matched no pool are under the empty name. */
  readonly pools = new Filled(() => new PoolTraffic());
  readonly nodes = new Filled(() => new NodeTraffic());

  count(trace: Trace, call: Call | undefined, address: string | undefined): void {
    const { attempts, outcome, ledger } = trace;
    const pool = this.pools.of(trace.pool);
    const isTimed = call?.longPoll !== true;
    const failed = outcome !== 'good' && isFailure(trace);
    pool.requests++;
    if (failed) pool.failures++;
    pool.outcomesOf(trace.route).of(outcome).count++;
    pool.sources.of(trace.source).count++;
    if (isTimed) pool.durations.add(trace.ms);
    // A request that was denied, or whose client left, shows neither health nor sickness.
    if (call && (failed || meaningOf(outcome) === 'answer')) {
      (isWrite(call) ? pool.writes : pool.reads).of(ledger).add(failed);
    }

    const isWaitedFor = outcome === 'cancelled' || meaningOf(outcome) === 'answer';
    if (call && isTimed && isWaitedFor && attempts.length > 0 && !trace.isEarly) {
      const client = trace.client ?? address ?? '';
      this.timeNodes(trace, pool.latencies.of(ledger).add(trace, call, client));
    }

    let nodeMs = 0;
    for (const attempt of attempts) {
      const node = this.nodes.of(attempt.node);
      const meaning = meaningOf(attempt.result);
      node.attempts++;
      node.results.of(attempt.result).count++;
      if (meaning === 'fault') node.faults++;
      if (meaning !== 'neutral') node.errors.of(ledger).add(meaning === 'fault');
      if (attempt.isHedge) pool.hedges++;
      else if (attempt !== attempts[0]) pool.retries++;
      if (!isTimed) continue;
      node.durations.add(attempt.ms);
      nodeMs += attempt.ms;
    }
    pool.clients.count(trace, address, nodeMs);
  }

  /** Drops what a pause of the balancer itself would pin on the nodes. */
  excuseNodes(): void {
    for (const node of this.nodes.values()) {
      node.errors.clear();
      node.lateness = new ErrorRate();
    }
    for (const { latencies } of this.pools.values())
      for (const one of latencies.values()) one.clear();
  }

  /** Call about once a second. Discovered nodes come and go without end, so leavers are dropped. */
  roll(now: number, members: ReadonlySet<string>): void {
    for (const name of this.nodes.keys()) if (!members.has(name)) this.nodes.delete(name);
    for (const part of [...this.pools.values(), ...this.nodes.values()]) part.roll(now);
  }

  private timeNodes({ node: answerer, attempts: [first, second] }: Trace, pace: Pace): void {
    if (answerer === undefined) return;
    if (pace) this.nodes.of(answerer).lateness.add(pace === 'late');
    // A hedge that wins has answered the very same query sooner, though it started later.
    if (first?.result !== 'cancelled' || second?.node !== answerer || !second.isHedge) return;
    const overtaken = this.nodes.of(first.node);
    if (first.ms >= LATE_FACTOR * Math.max(second.ms, overtaken.probeMs))
      overtaken.lateness.add(true);
  }
}
