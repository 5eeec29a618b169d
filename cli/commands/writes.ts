import type { Command } from 'commander';
import type { WritesReport } from '../../balancer/admin/write-routes.js';
import { formatDuration } from '../../src/duration.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { formatTable } from '../table.js';

const HEADER = [
  'STATE',
  'POOL',
  'LEDGER',
  'TRANSACTION',
  'REQUEST',
  'CLIENT',
  'AGE',
  'RESENDS',
  'WHY',
];

export function register(program: Command): void {
  adminCommand(program, 'writes')
    .description('list the acknowledged writes that are not in a served block: pending, or lost')
    .action(async (options: AdminOptions) => {
      const report = (await new AdminClient(options).ask('GET', '/api/writes')) as WritesReport;
      console.log(options.json ? JSON.stringify(report) : describe(report));
    });
}

function describe({ at, writes }: WritesReport): string {
  if (writes.length === 0) return 'No acknowledged write is pending or lost.';
  const rows = writes.map((write) => [
    write.state,
    write.pool,
    write.ledger,
    write.transaction,
    write.requestId,
    write.client ?? '-',
    formatDuration(at - write.acknowledgedAt),
    String(write.resends),
    write.reason ?? '',
  ]);
  const lost = writes.filter(({ state }) => state === 'lost').length;
  const advice = lost > 0 ? ' A lost write must be made again by its client.' : '';
  return `${formatTable(HEADER, rows)}\n\n${writes.length - lost} pending, ${lost} lost.${advice}`;
}
