import type { Call } from '../../../src/chains/call.js';
import { refusals } from '../../../src/chains/refusal.js';
import type { Fleet } from '../../consensus/fleet.js';
import type { AccessObserver } from '../../server/gateway.js';
import type { Trace } from '../../proxy/trace.js';
import { Durations } from './durations.js';

/** Adapters promise a bounded set of routes. This holds a careless one to it. */
const MAX_ROUTES = 200;

/** The outcomes that count against the service. The rest are successes, or the caller's doing. */
export const FAILURES: ReadonlySet<string> = new Set([
  'cut-off',
  'refused',
  ...Object.values(refusals).flatMap(({ code, status }) => (status >= 500 ? [code] : [])),
]);

/** Counts by name. */
export class Tally extends Map<string, { count: number }> {
  add(name: string): void {
    const entry = this.get(name);
    if (entry) entry.count++;
    else this.set(name, { count: 1 });
  }
}

export class PoolTraffic {
  /** The outcomes of each route. */
  readonly routes = new Map<string, Tally>();
  readonly sources = new Tally();
  readonly durations = new Durations();
  requests = 0;
  failures = 0;
  retries = 0;
  hedges = 0;

  outcomesOf(route: string): Tally {
    const { routes } = this;
    const known = routes.get(route);
    if (known) return known;
    const name = routes.size < MAX_ROUTES ? route : 'other';
    const outcomes = routes.get(name) ?? new Tally();
    routes.set(name, outcomes);
    return outcomes;
  }
}

export class NodeTraffic {
  readonly results = new Tally();
  readonly durations = new Durations();
}

/** Counts requests as they finish. This runs on the request path, so labels wait for a scrape. */
export class Traffic implements AccessObserver {
  private readonly pools = new Map<string, PoolTraffic>();
  private readonly nodes = new Map<string, NodeTraffic>();

  constructor(private readonly fleets: () => readonly Fleet[]) {}

  finished(trace: Trace, call: Call | undefined): void {
    // Each call of a batch has been counted by itself.
    if (trace.kind === 'batch') return;
    const { attempts, outcome } = trace;
    const pool = this.pool(trace.pool);
    const isTimed = call?.longPoll !== true;
    pool.requests++;
    if (outcome !== 'good' && FAILURES.has(outcome)) pool.failures++;
    pool.outcomesOf(trace.route).add(outcome);
    pool.sources.add(trace.source);
    if (isTimed) pool.durations.add(trace.ms);
    for (const attempt of attempts) {
      const node = this.node(attempt.node);
      node.results.add(attempt.result);
      if (isTimed) node.durations.add(attempt.ms);
      if (attempt.isHedge) pool.hedges++;
      else if (attempt !== attempts[0]) pool.retries++;
    }
  }

  /** Requests that matched no pool are under the empty name. */
  pool(name: string): PoolTraffic {
    let pool = this.pools.get(name);
    if (!pool) this.pools.set(name, (pool = new PoolTraffic()));
    return pool;
  }

  node(name: string): NodeTraffic {
    return this.nodes.get(name) ?? this.addNode(name);
  }

  private addNode(name: string): NodeTraffic {
    // Discovered nodes come and go without end, so each arrival sweeps out those that have left.
    const members = new Set(this.fleets().flatMap(({ nodes }) => nodes.map((node) => node.name)));
    for (const known of this.nodes.keys()) if (!members.has(known)) this.nodes.delete(known);
    const node = new NodeTraffic();
    this.nodes.set(name, node);
    return node;
  }
}
