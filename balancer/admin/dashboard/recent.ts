import type { Live, LoadPoint, RecentLoad } from '../dashboard-routes.js';
import { BOUNDS_MS } from '../traffic/durations.js';
import type { NodeStatus } from '../status.js';

export const CHART_SECONDS = 60;
/** Rates are taken over this many updates. */
const WINDOW = 10;
/** A longer silence is a gap, which the balancer's own history must fill. */
export const GAP_MS = 5000;

export interface Rates {
  readonly perSecond: number;
  readonly failureRate: number;
  readonly medianMs: number;
  readonly p99Ms: number;
}

const nodesOf = ({ pools }: Live): NodeStatus[] => pools.flatMap(({ nodes }) => nodes);
const requestsOf = (live: Live): number[] =>
  Object.values(live.traffic).map(({ requests }) => requests);

/** The last minute of updates, and what follows from their differences. NaN stands for unknown. */
export class Recent {
  private readonly updates: Live[] = [];
  private readonly loads: Map<string, readonly LoadPoint[]>;
  private earlierRequests = new Map<string, number>();

  constructor(
    public latest: Live,
    loads: RecentLoad,
  ) {
    this.loads = new Map(Object.entries(loads));
    this.updates.push(latest);
  }

  /** False after a pause, or a restart of the balancer. */
  leadsTo(live: Live): boolean {
    const before = requestsOf(this.latest);
    const elapsed = live.at - this.latest.at;
    return (
      elapsed > 0 &&
      elapsed < GAP_MS &&
      requestsOf(live).every((count, pool) => count >= (before[pool] ?? 0))
    );
  }

  add(live: Live): void {
    this.latest = live;
    if (this.updates.push(live) > WINDOW + 1) this.updates.shift();
    this.earlierRequests = new Map(
      nodesOf(this.earliest).map(({ name, requests }) => [name, requests]),
    );
    for (const { name, residual } of nodesOf(live)) {
      const kept = this.loadOf(name).filter(([at]) => at > live.at - 1000 * (CHART_SECONDS + 1));
      this.loads.set(name, residual === null ? kept : [...kept, [live.at, residual]]);
    }
  }

  loadOf(node: string): readonly LoadPoint[] {
    return this.loads.get(node) ?? [];
  }

  /** How many requests the node took within the window. */
  requestsTo({ name, requests }: NodeStatus): number {
    return Math.max(0, requests - (this.earlierRequests.get(name) ?? requests));
  }

  ratesOf(pool: string): Rates {
    const { earliest, latest } = this;
    const [from, to] = [earliest.traffic[pool], latest.traffic[pool]];
    if (!from || !to) return { perSecond: NaN, failureRate: NaN, medianMs: NaN, p99Ms: NaN };
    const requests = to.requests - from.requests;
    const counts = to.durations.map((count, bucket) => count - (from.durations[bucket] ?? 0));
    return {
      perSecond: (1000 * requests) / (latest.at - earliest.at),
      failureRate: (to.failures - from.failures) / requests,
      medianMs: quantile(counts, 0.5),
      p99Ms: quantile(counts, 0.99),
    };
  }

  private get earliest(): Live {
    return this.updates[0] ?? this.latest;
  }
}

/** Interpolates within a bucket. The last has no upper bound, so it gives its lower one. */
function quantile(counts: readonly number[], fraction: number): number {
  let rank = fraction * counts.reduce((sum, count) => sum + count, 0);
  for (const [bucket, count] of counts.entries()) {
    const [low = 0, high = Infinity] = [BOUNDS_MS[bucket - 1], BOUNDS_MS[bucket]];
    if (count > 0 && rank <= count)
      return high === Infinity ? low : low + ((high - low) * rank) / count;
    rank -= count;
  }
  return NaN;
}
