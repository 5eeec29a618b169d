import { MAIN } from '../../src/chains/adapter.js';
import type { FleetEvent } from '../../src/events.js';
import type { HealthStatus } from '../health/health-service.js';
import type { Pool } from '../proxy/pool.js';
import { clientsOf, type ClientStatus } from './clients.js';
import type { AdminHost } from './host.js';
import type { NodeTraffic, RecentTraffic, Traffic } from './traffic/traffic.js';
import type { Condition } from './verdict/conditions.js';
import type { LedgerFacts, NodeFacts, PoolFacts, ReplicaFacts } from './verdict/facts.js';
import {
  nodeVerdict,
  poolVerdict,
  withDrain,
  type PoolState,
  type Verdict,
} from './verdict/verdict.js';

/** Its state, height and lag are those of the main ledger. Its verdict covers them all. */
export interface NodeStatus extends NodeFacts, ReplicaFacts {
  readonly verdict: Verdict;
  readonly traffic: NodeTraffic['recent'];
  /** Its share of the pool's forecast residual load. */
  readonly residualRatio: number | null;
}

export interface PoolStatus extends Omit<PoolFacts, 'nodes'> {
  readonly verdict: Verdict<PoolState>;
  readonly servedHeight: number | null;
  /** The reasons of the conditions that are the pool's own. */
  readonly warnings: readonly string[];
  readonly traffic: RecentTraffic;
  readonly clients: readonly ClientStatus[];
  readonly nodes: readonly NodeStatus[];
}

export interface Status {
  /** Unix milliseconds, on the same clock as events and samples. */
  readonly at: number;
  readonly ready: boolean;
  readonly pools: readonly PoolStatus[];
  readonly warnings: readonly string[];
  readonly health: HealthStatus;
  /** Newest first. */
  readonly events: readonly FleetEvent[];
}

const EVENTS_SHOWN = 50;
const DENIALS_SHOWN = 10;

export function statusOf(host: AdminHost): Status {
  const { monitor } = host;
  const { pools, conditions } = monitor.review();
  const health = host.health.status();
  const conditionsOf = ({ name }: PoolFacts): Condition[] =>
    conditions.filter(({ pool }) => pool === name);
  return {
    at: host.clock.wall(),
    ready: host.takesTraffic && isReady(pools.flatMap(({ ledgers }) => ledgers)),
    pools: pools.map((pool, index) => ({
      ...poolStatus(pool, conditionsOf(pool), monitor.traffic),
      clients: clientsOf(host.pools[index] as Pool, host),
    })),
    warnings: [...host.problems, ...monitor.warnings, ...health.warnings],
    health,
    events: timeline(host.store.recentEvents(Infinity)),
  };
}

/** Every node has been probed, and at least one of the ledgers can serve. */
export function isReady(ledgers: readonly LedgerFacts[]): boolean {
  return ledgers.every(({ probed }) => probed) && ledgers.some(({ serving }) => serving);
}

/** Any caller can cause denials, so they may not crowd out the fleet's own events. */
function timeline(events: readonly FleetEvent[]): FleetEvent[] {
  let denials = 0;
  return events
    .filter(({ kind }) => kind !== 'denial' || ++denials <= DENIALS_SHOWN)
    .slice(0, EVENTS_SHOWN);
}

function poolStatus(
  pool: PoolFacts,
  conditions: readonly Condition[],
  traffic: Traffic,
): Omit<PoolStatus, 'clients'> {
  const totalResidual = pool.nodes.reduce((sum, { forecast }) => sum + (forecast[0] ?? 0), 0);
  const byNode = new Map<string | undefined, Condition[]>();
  for (const one of conditions) byNode.set(one.node, [...(byNode.get(one.node) ?? []), one]);
  const nodes = pool.nodes.map((node): NodeStatus => {
    const ledgers = Object.fromEntries(
      Object.entries(node.ledgers).map(([name, replica]) => [name, withDrain(replica, node)]),
    );
    const [next] = node.forecast;
    // The facts are this call's own, and to copy them would be most of its work.
    return Object.assign(node, ledgers[MAIN] as ReplicaFacts, {
      ledgers,
      verdict: nodeVerdict(node, byNode.get(node.name) ?? []),
      traffic: traffic.nodes.of(node.name).recent,
      residualRatio: next === undefined ? null : next / totalResidual || 0,
    });
  });
  return {
    ...pool,
    verdict: poolVerdict(pool, conditions),
    servedHeight: pool.ledgers.find(({ name }) => name === MAIN)?.servedHeight ?? null,
    warnings: conditions
      .filter(({ node, clearing }) => node === undefined && !clearing)
      .map(({ reason }) => reason),
    traffic: traffic.pools.of(pool.name).recent,
    nodes,
  };
}
