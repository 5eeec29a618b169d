import type { Command } from 'commander';
import type { NodeStatus, PoolStatus, Status } from '../../balancer/admin/status.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { formatTable } from '../table.js';

const EVENTS_SHOWN = 5;

export function register(program: Command): void {
  adminCommand(program, 'status')
    .description('show the pools and nodes of a running balancer')
    .action(async (options: AdminOptions) => {
      const status = await new AdminClient(options).status();
      console.log(options.json ? JSON.stringify(status) : describe(status));
    });
}

const percent = (fraction: number | null | undefined): string =>
  typeof fraction === 'number' ? `${Math.round(100 * fraction)}%` : '-';

function describe({ pools, warnings, events }: Status): string {
  const recent = events
    .slice(0, EVENTS_SHOWN)
    .map(({ at, message }) => `  ${new Date(at).toISOString().slice(0, 19)}Z  ${message}`);
  return [
    ...pools.map(describePool),
    warnings.map((warning) => `Warning: ${warning}`).join('\n'),
    recent.length > 0 ? ['Recent events', ...recent].join('\n') : '',
  ]
    .filter(Boolean)
    .join('\n\n');
}

function describePool({ name, chain, policy, ledgers, nodes, warnings }: PoolStatus): string {
  const served = ledgers.map((ledger) => `${ledger.name} at ${ledger.servedHeight ?? '-'}`);
  const header = ['node', 'state', ...ledgers.map((ledger) => ledger.name)];
  const rows = nodes.map((node) => [
    node.name,
    node.state,
    ...ledgers.map((ledger) => String(node.ledgers[ledger.name]?.height ?? '-')),
    percent(node.residual),
    percent(node.forecast.at(-1)),
    node.forecaster ?? '-',
    String(node.inFlight),
    node.latencyMs === null ? '-' : `${node.latencyMs.toFixed(1)} ms`,
    String(node.requests),
  ]);
  const load = ['residual', 'in 10 s', 'forecaster', 'in flight', 'latency', 'requests'];
  return [
    `Pool ${name} (${chain}, ${policy}) serves ${served.join(', ')}`,
    formatTable([...header, ...load], rows),
    ...outlookTable(nodes),
    ...nodes.flatMap(remarks),
    ...warnings.map((warning) => `Warning: ${warning}`),
  ].join('\n');
}

function outlookTable(nodes: readonly NodeStatus[]): string[] {
  const known = nodes.filter(({ outlook }) => outlook.length > 0);
  if (!known[0]) return [];
  const hours = known[0].outlook.map((_, hour) => `${hour}-${hour + 1} h`);
  const rows = known.map(({ name, outlook }) => [name, ...outlook.map(percent)]);
  return ['', 'Residual load expected in the coming hours', formatTable(['node', ...hours], rows)];
}

function remarks({ name, ledgers, notes, anomalies }: NodeStatus): string[] {
  return [
    ...Object.entries(ledgers)
      .filter(([, { state }]) => state !== 'healthy')
      .map(([ledger, { reason }]) => `${name} ${reason} (${ledger})`),
    ...[...anomalies.map(({ message }) => message), ...notes].map((text) => `${name}: ${text}`),
  ];
}
