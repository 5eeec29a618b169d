// What probes and agents say of a pool, as plain data. The verdict and status read nothing else.
import { writersOf } from '../../../src/config/pool-schema.js';
import type { Anomaly, Stall } from '../../../src/health/module.js';
import type { Fleet } from '../../consensus/fleet.js';
import type { Ledger } from '../../consensus/ledger.js';
import { describeReplica, type StateAndReason } from '../../consensus/replica-state.js';
import type { Replica } from '../../consensus/replica.js';
import { canServe } from '../../consensus/view.js';
import { headroomWarning } from '../../health/outlook.js';
import type { Planner } from '../../health/planning/planner.js';
import type { Pool } from '../../proxy/pool.js';
import { writersFor } from '../../proxy/balance/select.js';
import type { WriteCounts } from '../../proxy/writes/followed-ledger.js';
import type { KnownCapability } from '../../upstream/capabilities.js';
import type { UpstreamNode } from '../../upstream/node.js';
import { FORGET_MS } from '../traffic/error-rate.js';

export interface ReplicaFacts extends StateAndReason {
  readonly height: number | null;
  /** Blocks under the served height. Null when it is not on the served branch, or is polled slowly. */
  readonly lag: number | null;
  /** Routes on which it gives errors while other nodes answer, and is passed over. */
  readonly failingRoutes: readonly string[];
}

export interface NodeFacts {
  readonly name: string;
  /** Without the credentials, path and query, any of which may hold a key. */
  readonly url: string;
  readonly version: string | null;
  readonly backup: boolean;
  readonly drained: boolean;
  readonly ledgers: Record<string, ReplicaFacts>;
  readonly capabilities: readonly KnownCapability[];
  /** Every request that it was sent, probes included. */
  readonly requestsSent: number;
  readonly budget: {
    readonly perSecond: number | null;
    readonly perDay: number | null;
    readonly spentToday: number;
  } | null;
  /** How far its clock is ahead of the balancer's. */
  readonly clockOffsetMs: number;
  readonly agent: 'none' | 'reporting' | 'silent';
  readonly cores: number;
  readonly cpu: number | null;
  readonly memory: number | null;
  readonly residual: number | null;
  readonly forecast: readonly number[];
  readonly forecaster: string | null;
  /** The share of its CPU that is lost to other work, steal and waiting on disk. */
  readonly cpuLost: number | null;
  /** Soonest first. */
  readonly stalls: readonly Stall[];
  /** The forecaster's recent error on this node. */
  readonly accuracy: { readonly mae: number; readonly lastValueMae: number } | null;
  /** Its expected mean residual load in each of the coming hours. */
  readonly outlook: readonly number[];
  /** Set while its memory is heading for its limit. */
  readonly memoryWarning: string | null;
  readonly penalty: number;
  readonly anomalies: readonly Anomaly[];
  readonly notes: readonly string[];
  /** What keeps a health module from doing its job, such as a log that it cannot read. */
  readonly warnings: readonly string[];
  readonly inFlight: number;
  readonly sessions: number;
  readonly requests: number;
  readonly latencyMs: number | null;
  /** How long its last answer to a probe took. */
  readonly probeMs: number;
}

export interface LedgerFacts {
  readonly name: string;
  readonly servedHeight: number | null;
  /** Whether its nodes have been probed and compared. */
  readonly probed: boolean;
  /** Whether some node has a height that reads may be given. */
  readonly serving: boolean;
  /** How many nodes can answer at the served height. */
  readonly holders: number;
  /** The nodes that writes go to. Empty when any node will do. */
  readonly writers: readonly string[];
  readonly blockTimeMs: number;
  /** The time since the served height moved. */
  readonly idleMs: number;
  /** With no block for this long, the chain seems halted. */
  readonly haltedAfterMs: number;
  /** How often the served block was given up. */
  readonly reversals: number;
}

export interface PoolFacts {
  readonly name: string;
  readonly chain: string;
  readonly policy: string;
  /** Acknowledged writes: those pending now, and the rest since the balancer started. */
  readonly writes: Readonly<WriteCounts> & { readonly pending: number };
  readonly headroomWarning: string | undefined;
  readonly ledgers: readonly LedgerFacts[];
  readonly nodes: readonly NodeFacts[];
}

export function factsOf({ name, config, fleet, writes }: Pool, planner: Planner): PoolFacts {
  const ledgers = [...fleet.ledgers.values()];
  // Idle nodes that are drained or kept in reserve would hide a shortage on the rest.
  const working = fleet.nodes.filter(({ drained, config }) => !drained && !config.backup);
  return {
    name,
    chain: config.chain,
    policy: config.policy,
    writes: { pending: writes.pendingCount, ...writes.counts },
    headroomWarning: planner.shortage(name) ?? headroomWarning(working.map(({ health }) => health)),
    ledgers: ledgers.map((ledger) => ledgerFacts(ledger, fleet)),
    nodes: fleet.nodes.map((node, index) => {
      const { health, load } = node;
      const { signals } = health;
      const on = (ledger: Ledger): ReplicaFacts =>
        replicaFacts(ledger.replicas[index] as Replica, ledger);
      return {
        name: node.name,
        url: node.link.origin,
        version: node.identity.version ?? null,
        backup: node.config.backup,
        drained: node.drained,
        ledgers: Object.fromEntries(ledgers.map((ledger) => [ledger.name, on(ledger)])),
        capabilities: node.capabilities.list(),
        requestsSent: node.budget.total,
        budget: budgetOf(node),
        clockOffsetMs: node.clockOffset,
        agent: signals.sample ? 'reporting' : health.cores === undefined ? 'none' : 'silent',
        cores: node.cores,
        cpu: signals.sample?.cpu ?? null,
        memory: signals.sample?.memory ?? null,
        residual: signals.sample?.residual ?? null,
        forecast: signals.forecast,
        forecaster: signals.forecaster ?? null,
        cpuLost: signals.busy ?? null,
        stalls: signals.stalls,
        accuracy: signals.accuracy ?? null,
        outlook: health.outlook,
        memoryWarning: planner.memory.describe(node.name) ?? null,
        penalty: signals.penalty,
        anomalies: signals.anomalies,
        notes: signals.notes,
        warnings: signals.warnings,
        inFlight: load.inFlight,
        sessions: load.sessions,
        requests: load.requests,
        latencyMs: load.latency ?? null,
        probeMs: node.link.probeMs,
      };
    }),
  };
}

function budgetOf({ budget: { limits, spentToday } }: UpstreamNode): NodeFacts['budget'] {
  return limits
    ? { perSecond: limits.perSecond ?? null, perDay: limits.perDay ?? null, spentToday }
    : null;
}

export function ledgerFacts(ledger: Ledger, { config, adapter }: Fleet): LedgerFacts {
  const { name, served, view, time, idle } = ledger;
  const writers = writersFor(config, ledger);
  const isAnyNode =
    !writersOf(config, name) && writers.every(({ writeRole }) => writeRole === 'relay');
  // A few slots are missed on any chain, and one mined block in 160,000 takes twelve times the mean.
  const longestGap = (adapter.hasRandomGaps ? 12 : 5) * time.blockTime;
  return {
    name,
    servedHeight: served.tip?.head.height ?? null,
    probed: ledger.hasProbedAll || ledger.replicas.length === 0,
    serving: canServe(view),
    holders: view.holders.length,
    writers: isAnyNode ? [] : writers.map(({ node }) => node.name),
    blockTimeMs: time.blockTime,
    idleMs: Math.round(idle),
    // The measured block time is far too short just after nodes have caught up.
    haltedAfterMs: Math.max(longestGap, 3 * config.blockTime, 3000),
    reversals: served.epoch,
  };
}

function replicaFacts(replica: Replica, ledger: Ledger): ReplicaFacts {
  const { state, reason } = describeReplica(replica, ledger);
  const height = replica.absence ? null : (replica.tip?.head.height ?? null);
  const lag =
    replica.height < 0 || replica.isAsleep
      ? null
      : Math.max(0, ledger.served.height - replica.height);
  // The end of a rest proves nothing, so a route counts until the node answers it well.
  return {
    state,
    reason,
    height,
    lag,
    failingRoutes: replica.routeBreakers.resting(ledger.clock.now() - FORGET_MS),
  };
}
