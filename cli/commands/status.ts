import type { Command } from 'commander';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { describeStatus } from '../status-text.js';

export function register(program: Command): void {
  adminCommand(program, 'status')
    .description('show the pools and nodes of a running balancer')
    .action(async (options: AdminOptions) => {
      const status = await new AdminClient(options).status();
      console.log(options.json ? JSON.stringify(status) : describeStatus(status));
    });
}
