import type { NodeStatus, PoolStatus, Status } from '../balancer/admin/status.js';
import type { Condition } from '../balancer/admin/verdict/conditions.js';
import { describeCondition, POOL_LABELS } from '../balancer/admin/verdict/verdict.js';
import { formatDuration } from '../src/duration.js';
import { describeEvent } from '../src/events.js';
import { formatTable } from './table.js';

const EVENTS_SHOWN = 5;
const CLIENTS_SHOWN = 5;

const percent = (fraction: number | null | undefined): string =>
  typeof fraction === 'number' ? `${Math.round(100 * fraction)}%` : '-';
const ms = (value: number | null): string => (value === null ? '-' : `${value.toFixed(1)} ms`);

/** Nothing at all when there are no lines. */
const section = (title: string, lines: readonly string[]): string =>
  lines.length === 0 ? '' : [title, ...lines.map((line) => `  ${line}`)].join('\n');

const table = (title: string, header: string[], rows: string[][]): string =>
  rows.length === 0 ? '' : `${title}\n${formatTable(header, rows)}`;

/** What `chainvane status` prints. Every pool's verdict comes first. */
export function describeStatus({ at, pools, warnings, events, health }: Status): string {
  const verdicts = pools.map(
    ({ name, verdict }) => `Pool ${name}: ${POOL_LABELS[verdict.state]}. ${verdict.reason}`,
  );
  const points = (error: number): string => (100 * error).toFixed(1);
  const parts = [
    [...verdicts, ...warnings.map((warning) => `Warning: ${warning}`)].join('\n'),
    ...pools.flatMap((pool) => describePool(pool, at)),
    table(
      'Live forecast error, in percentage points of residual load',
      ['model', 'error', 'of the last value', 'values scored'],
      health.accuracy.map((one) => [
        one.model,
        points(one.mae),
        points(one.lastValueMae),
        String(one.scored),
      ]),
    ),
    section(
      'Recent events',
      events
        .filter(({ kind }) => kind !== 'denial')
        .slice(0, EVENTS_SHOWN)
        .map(
          (event) => `${new Date(event.at).toISOString().slice(0, 19)}Z  ${describeEvent(event)}`,
        ),
    ),
  ];
  // Nodes and agents have a say in some of this text, and must not drive the terminal.
  return parts
    .filter(Boolean)
    .join('\n\n')
    .replace(/(?!\n)\p{Cc}/gu, ' ');
}

function describePool(pool: PoolStatus, now: number): string[] {
  const { name, chain, policy, ledgers, nodes, traffic, verdict, clients, writes } = pool;
  const served = ledgers.map((ledger) => `${ledger.name} at ${ledger.servedHeight ?? '-'}`);
  const rows = nodes.map((node) => [
    node.name,
    node.verdict.state,
    ...ledgers.map((ledger) => String(node.ledgers[ledger.name]?.height ?? '-')),
    percent(node.residual),
    percent(node.forecast.at(-1)),
    node.forecaster ?? '-',
    String(node.inFlight),
    ms(node.latencyMs),
    String(node.requests),
    percent(node.traffic.failedRatio),
  ]);
  const load = ['residual', 'in 10 s', 'forecaster', 'in flight', 'latency', 'requests', 'failed'];
  const rates =
    traffic.perSecond === 0
      ? 'No requests in the last 10 s'
      : `${traffic.perSecond.toFixed(1)} requests a second, ${percent(traffic.failedRatio)} failed, ` +
        `median ${ms(traffic.medianMs)}, p99 ${ms(traffic.p99Ms)}`;
  const written = `Writes: ${writes.pending} pending, ${writes.confirmed} confirmed, ${writes.lost} lost`;
  return [
    table(
      `Pool ${name} (${chain}, ${policy}), heights: ${served.join(', ')}\n${rates}\n${written}`,
      ['node', 'state', ...ledgers.map((ledger) => ledger.name), ...load],
      rows,
    ),
    verdict.conditions.map((condition) => conditionLine(condition, now)).join('\n'),
    section('Notes', nodes.flatMap(remarks)),
    table(
      'Clients',
      ['client', 'node time', 'a second', 'limited', 'in flight', 'waiting'],
      clients
        .slice(0, CLIENTS_SHOWN)
        .map((client) => [
          client.name,
          percent(client.nodeTimeRatio),
          client.perSecond.toFixed(1),
          client.limitedPerSecond.toFixed(1),
          String(client.inFlight),
          String(client.waiting),
        ]),
    ),
    outlookTable(nodes),
  ];
}

function conditionLine(condition: Condition, now: number): string {
  const { severity, since, clearing } = condition;
  if (clearing) return describeCondition(condition);
  const age = formatDuration(Math.max(1000, now - since));
  return `${severity === 'bad' ? 'Problem' : 'Warning'}: ${condition.reason} [for ${age}]`;
}

function outlookTable(nodes: readonly NodeStatus[]): string {
  const known = nodes.filter(({ outlook }) => outlook.length > 0);
  const hours = known[0]?.outlook.map((_, hour) => `${hour}-${hour + 1} h`) ?? [];
  const rows = known.map(({ name, outlook }) => [name, ...outlook.map(percent)]);
  return table('Residual load expected in the coming hours', ['node', ...hours], rows);
}

function remarks(node: NodeStatus): string[] {
  const { name, drained, verdict, notes, anomalies, capabilities, budget } = node;
  const known = capabilities.map(({ description }) => description).join(', ');
  const allowed = budget?.perDay ? ` of its ${budget.perDay}` : '';
  return [
    drained && verdict.reason,
    known !== '' && `${name} ${known}`,
    budget && `${name} has been sent ${budget.spentToday}${allowed} requests today`,
    ...[...anomalies.map(({ message }) => message), ...notes].map((text) => `${name}: ${text}`),
  ].filter((line) => typeof line === 'string');
}
