import type { Command } from 'commander';
import type { NodeStatus } from '../../balancer/admin/status.js';
import { suggest } from '../../src/config/suggest.js';
import { UserError } from '../../src/errors.js';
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
  for (const name of names) {
    const replica = Object.hasOwn(ledgers, name) ? ledgers[name] : undefined;
    if (!replica) {
      throw new UserError(
        `the node was undrained, but has no ledger "${name}". ${suggest(name, Object.keys(ledgers))}`,
      );
    }
    if (replica.state !== 'healthy') return `${replica.reason} (${name})`;
  }
  return undefined;
}
