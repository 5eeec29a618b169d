import type { Command } from 'commander';
import { MAIN } from '../../src/chains/adapter.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';

export function register(program: Command): void {
  adminCommand(program, 'reset-height <pool> [ledger]')
    .description('forget a served height, so that reads may go back to what the nodes hold')
    .action(async (pool: string, ledger: string | undefined, options: AdminOptions) => {
      const admin = new AdminClient(options);
      const path = `${encodeURIComponent(pool)}/ledgers/${encodeURIComponent(ledger ?? MAIN)}`;
      admin.report(await admin.ask('POST', `/api/pools/${path}/reset`));
    });
}
