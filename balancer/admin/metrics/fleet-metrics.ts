import type { Metric } from 'prom-client';
import type { NodeStatus, PoolStatus } from '../status.js';
import type { LedgerFacts, ReplicaFacts } from '../verdict/facts.js';
import { counter, gauge, type Row } from './collectors.js';

export function poolMetrics(pools: readonly PoolStatus[]): Metric[] {
  const perLedger = (read: (ledger: LedgerFacts) => Row[1]): Row[] =>
    pools.flatMap((pool) =>
      pool.ledgers.map((ledger): Row => [{ pool: pool.name, ledger: ledger.name }, read(ledger)]),
    );
  const perPool = (read: (pool: PoolStatus) => Row[1]): Row[] =>
    pools.map((pool) => [{ pool: pool.name }, read(pool)]);
  return [
    gauge(
      'pool_verdict',
      'Always 1. The label holds the verdict on the pool.',
      pools.map(({ name, verdict }) => [{ pool: name, state: verdict.state }, 1]),
    ),
    gauge(
      'condition',
      'Present while a condition lasts. Those of drained nodes are left out.',
      pools.flatMap(({ name: pool, verdict }) =>
        verdict.conditions.map(({ kind, severity, ledger = '', node = '' }): Row => [
          { pool, ledger, node, kind, severity },
          1,
        ]),
      ),
    ),
    gauge(
      'pool_headroom_shortage',
      'Whether the pool is expected to run short of headroom in the coming hours.',
      perPool(({ headroomWarning }) => headroomWarning !== undefined),
    ),
    gauge(
      'writes_pending',
      'Acknowledged writes that are not in a served block yet.',
      perPool(({ writes }) => writes.pending),
    ),
    counter(
      'writes_confirmed_total',
      'Acknowledged writes that reached a served block.',
      perPool(({ writes }) => writes.confirmed),
    ),
    counter(
      'writes_resent_total',
      'Times that an overdue or dropped write was sent again.',
      perPool(({ writes }) => writes.resent),
    ),
    counter(
      'writes_lost_total',
      'Acknowledged writes that no block took.',
      perPool(({ writes }) => writes.lost),
    ),
    gauge(
      'ledger_served_height',
      'The highest block that a reply may have been based on.',
      perLedger(({ servedHeight }) => servedHeight),
    ),
    gauge(
      'ledger_serving',
      'Whether a usable node holds the served height. Reads may still fail: see pool_verdict.',
      perLedger(({ serving }) => serving),
    ),
    gauge(
      'ledger_holders',
      'Usable nodes at the served height.',
      perLedger(({ holders }) => holders),
    ),
    gauge(
      'ledger_idle_blocks',
      'Block times since the served height last moved.',
      perLedger(({ idleMs, blockTimeMs }) => idleMs / blockTimeMs),
    ),
    counter(
      'ledger_reversals_total',
      'Times that the served block was given up, by a fall, a change of branch or a reset.',
      perLedger(({ reversals }) => reversals),
    ),
  ];
}

export function nodeMetrics(pools: readonly PoolStatus[]): Metric[] {
  const nodes = pools.flatMap(({ name: pool, nodes }) =>
    nodes.map((node) => ({ labels: { pool, node: node.name }, node })),
  );
  const replicas = nodes.flatMap(({ labels, node }) =>
    Object.entries(node.ledgers).map(([ledger, replica]) => ({
      labels: { ...labels, ledger },
      replica,
    })),
  );
  const perNode = (read: (node: NodeStatus) => Row[1]): Row[] =>
    nodes.map(({ labels, node }) => [labels, read(node)]);
  const perReplica = (read: (replica: ReplicaFacts) => Row[1]): Row[] =>
    replicas.map(({ labels, replica }) => [labels, read(replica)]);
  return [
    gauge(
      'node_verdict',
      'Always 1. The label holds the verdict on the node, over all its ledgers.',
      nodes.map(({ labels, node }) => [{ ...labels, state: node.verdict.state }, 1]),
    ),
    gauge(
      'node_state',
      'Always 1. The label holds the state of the node on the ledger.',
      replicas.map(({ labels, replica }) => [{ ...labels, state: replica.state }, 1]),
    ),
    gauge(
      'node_height',
      'The height that the node reports.',
      perReplica(({ height }) => height),
    ),
    gauge(
      'node_lag_blocks',
      'Blocks under the served height.',
      perReplica(({ lag }) => lag),
    ),
    counter(
      'node_requests_total',
      'Every request sent to the node, with probes and each call of a batch.',
      perNode((node) => node.requestsSent),
    ),
    gauge(
      'node_budget_used_ratio',
      "The part of the node's daily request budget that is spent.",
      perNode(({ budget }) => budget?.perDay && budget.spentToday / budget.perDay),
    ),
    gauge(
      'node_capability',
      'Always 1. The labels name a method, history or cap of the node that is known.',
      nodes.flatMap(({ labels, node }) =>
        node.capabilities.map(({ kind, name, source }): Row => [
          { ...labels, kind, name, source },
          1,
        ]),
      ),
    ),
    gauge(
      'node_in_flight',
      'Requests under way.',
      perNode((node) => node.inFlight),
    ),
    gauge(
      'node_sessions',
      'Open tunnels and long polls.',
      perNode((node) => node.sessions),
    ),
    gauge(
      'node_agent_up',
      "Whether the node's agent is reporting.",
      perNode((node) => node.residual !== null),
    ),
    gauge(
      'node_cpu_ratio',
      'CPU in use.',
      perNode((node) => node.cpu),
    ),
    gauge(
      'node_memory_ratio',
      'Memory in use.',
      perNode((node) => node.memory),
    ),
    gauge(
      'node_residual_ratio',
      'Residual load.',
      perNode((node) => node.residual),
    ),
    gauge(
      'node_forecast_ratio',
      'Residual load forecast for ten seconds from now.',
      perNode((node) => node.forecast.at(-1)),
    ),
    gauge(
      'node_outlook_ratio',
      'Mean residual load expected in the hour that starts hours_ahead from now.',
      nodes.flatMap(({ labels, node }) =>
        node.outlook.map((value, hour): Row => [{ ...labels, hours_ahead: String(hour) }, value]),
      ),
    ),
    gauge(
      'node_penalty_ratio',
      'The share of its traffic that detectors take from the node.',
      perNode((node) => node.penalty),
    ),
    gauge(
      'node_anomalies',
      'Anomalies that detectors report now.',
      perNode((node) => node.anomalies.length),
    ),
  ];
}
