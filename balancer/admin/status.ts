import { MAIN } from '../../src/chains/adapter.js';
import type { FleetEvent } from '../../src/events.js';
import type { Anomaly } from '../../src/health/module.js';
import type { Balancer } from '../balancer.js';
import type { UpstreamNode } from '../upstream/node.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Ledger } from '../consensus/ledger.js';
import { describeReplica, type StateAndReason } from '../consensus/replica-state.js';
import type { Replica } from '../consensus/replica.js';
import type { HealthStatus } from '../health/health-service.js';
import { canServe, fleetWarnings } from './warnings.js';

export interface ReplicaStatus extends StateAndReason {
  readonly height: number | null;
  /** Blocks under the served height. */
  readonly lag: number | null;
}

/** Its state, height and lag are those of the main ledger. */
export interface NodeStatus extends ReplicaStatus {
  readonly name: string;
  /** Without the credentials, path and query, any of which may hold a key. */
  readonly url: string;
  readonly version: string | null;
  readonly backup: boolean;
  readonly drained: boolean;
  readonly ledgers: Record<string, ReplicaStatus>;
  readonly cpu: number | null;
  readonly memory: number | null;
  readonly residual: number | null;
  /** Its share of the pool's forecast residual load. */
  readonly residualRatio: number | null;
  readonly forecast: readonly number[];
  readonly forecaster: string | null;
  /** Its expected mean residual load in each of the coming hours. */
  readonly outlook: readonly number[];
  readonly penalty: number;
  readonly anomalies: readonly Anomaly[];
  readonly notes: readonly string[];
  readonly inFlight: number;
  readonly sessions: number;
  readonly requests: number;
  readonly latencyMs: number | null;
}

export interface LedgerStatus {
  readonly name: string;
  readonly servedHeight: number | null;
  readonly serving: boolean;
  /** How many nodes can answer at the served height. */
  readonly holders: number;
}

export interface PoolStatus {
  readonly name: string;
  readonly chain: string;
  readonly policy: string;
  readonly servedHeight: number | null;
  readonly ledgers: readonly LedgerStatus[];
  readonly warnings: readonly string[];
  readonly nodes: readonly NodeStatus[];
}

export interface Status {
  readonly ready: boolean;
  readonly pools: readonly PoolStatus[];
  readonly warnings: readonly string[];
  readonly health: HealthStatus;
  /** Newest first. */
  readonly events: readonly FleetEvent[];
}

const EVENTS_SHOWN = 50;
const DENIALS_SHOWN = 10;

export function statusOf(balancer: Balancer): Status {
  const health = balancer.health.status();
  const ledgers = balancer.fleets.flatMap((fleet) => [...fleet.ledgers.values()]);
  return {
    ready: balancer.takesTraffic && isReady(ledgers),
    pools: balancer.fleets.map(poolStatus),
    warnings: [...balancer.problems, ...health.warnings],
    health,
    events: timeline(balancer.store.recentEvents(Infinity)),
  };
}

/** Every node has been probed, and at least one of the ledgers can serve. */
export function isReady(ledgers: readonly Ledger[]): boolean {
  return (
    ledgers.every((ledger) => ledger.hasProbedAll || ledger.replicas.length === 0) &&
    ledgers.some(canServe)
  );
}

/** Any caller can cause denials, so they may not crowd out the fleet's own events. */
function timeline(events: readonly FleetEvent[]): FleetEvent[] {
  let denials = 0;
  return events
    .filter(({ kind }) => kind !== 'denial' || ++denials <= DENIALS_SHOWN)
    .slice(0, EVENTS_SHOWN);
}

function poolStatus(fleet: Fleet): PoolStatus {
  const forecastOf = ({ health }: UpstreamNode): number | undefined => health.signals.forecast[0];
  const totalResidual = fleet.nodes.reduce((sum, node) => sum + (forecastOf(node) ?? 0), 0);
  const ledgers = [...fleet.ledgers.values()];
  const nodes = fleet.nodes.map((node, index): NodeStatus => {
    const { health, load } = node;
    const on = (ledger: Ledger): ReplicaStatus =>
      replicaStatus(ledger.replicas[index] as Replica, ledger, fleet);
    const forecast = forecastOf(node);
    return {
      name: node.name,
      ...on(fleet.main),
      url: node.link.origin,
      version: node.identity.version ?? null,
      backup: node.config.backup,
      drained: node.drained,
      ledgers: Object.fromEntries(ledgers.map((ledger) => [ledger.name, on(ledger)])),
      cpu: health.signals.sample?.cpu ?? null,
      memory: health.signals.sample?.memory ?? null,
      residual: health.signals.sample?.residual ?? null,
      residualRatio: forecast === undefined ? null : forecast / totalResidual || 0,
      forecast: health.signals.forecast,
      forecaster: health.signals.forecaster ?? null,
      outlook: health.outlook,
      penalty: health.signals.penalty,
      anomalies: health.signals.anomalies,
      notes: health.signals.notes,
      inFlight: load.inFlight,
      sessions: load.sessions,
      requests: load.requests,
      latencyMs: load.latency ?? null,
    };
  });
  const summaries = ledgers.map((ledger) => ({
    name: ledger.name,
    servedHeight: ledger.served.tip?.head.height ?? null,
    serving: canServe(ledger),
    holders: ledger.holders.length,
  }));
  return {
    name: fleet.name,
    chain: fleet.config.chain,
    policy: fleet.config.policy,
    servedHeight: summaries.find(({ name }) => name === MAIN)?.servedHeight ?? null,
    ledgers: summaries,
    warnings: [...fleetWarnings(fleet)],
    nodes,
  };
}

function replicaStatus(replica: Replica, ledger: Ledger, { time }: Fleet): ReplicaStatus {
  const { node, absence, tip } = replica;
  const { state, reason } = describeReplica(replica, ledger, time);
  const height = absence ? null : (tip?.head.height ?? null);
  const lag = replica.height < 0 ? null : Math.max(0, ledger.served.height - replica.height);
  if (!node.drained) return { state, reason, height, lag };
  return node.load.inFlight > 0
    ? { state: 'draining', reason: `is finishing ${node.load.inFlight} requests`, height, lag }
    : { state: 'drained', reason: `was drained by an operator, and ${reason}`, height, lag };
}
