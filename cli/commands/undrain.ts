import type { Command } from 'commander';
import type { NodeStatus } from '../../balancer/admin/status.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { durationOption } from '../flag-values.js';
import { waitForNode } from '../wait-for-node.js';

interface Options extends AdminOptions {
  readonly wait?: boolean;
  readonly timeout: number;
  readonly ledger?: string[];
}

export function register(program: Command): void {
  adminCommand(program, 'undrain <node>')
    .description('send requests to a drained node again')
    .option('--wait', 'return once it holds the served height of every ledger')
    .option('--ledger <name...>', 'wait for these ledgers alone')
    .addOption(durationOption('--timeout', 'how long to wait', '10m'))
    .action(async (name: string, options: Options) => {
      const admin = new AdminClient(options);
      const result = await admin.ask('POST', `/api/nodes/${encodeURIComponent(name)}/undrain`);
      if (options.wait) {
        await waitForNode(admin, name, options.timeout, (node) =>
          notYetHealthy(node, options.ledger),
        );
      }
      admin.report(result);
    });
}

function notYetHealthy({ ledgers }: NodeStatus, names = Object.keys(ledgers)): string | undefined {
  const name = names.find((ledger) => ledgers[ledger]?.state !== 'healthy');
  return name && `${ledgers[name]?.reason ?? 'has no such ledger'} (${name})`;
}
