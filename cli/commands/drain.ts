import type { Command } from 'commander';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';
import { durationOption } from '../flag-values.js';
import { waitForNode } from '../wait-for-node.js';

interface Options extends AdminOptions {
  readonly wait?: boolean;
  readonly force?: boolean;
  readonly timeout: number;
}

export function register(program: Command): void {
  adminCommand(program, 'drain <node>')
    .description('stop sending new requests to a node')
    .option('--wait', 'return once its requests in flight have finished')
    .addOption(durationOption('--timeout', 'how long to wait', '2m'))
    .option('--force', 'drain it even if the other nodes cannot serve without it')
    .action(async (name: string, options: Options) => {
      const admin = new AdminClient(options);
      const path = `/api/nodes/${encodeURIComponent(name)}/drain?force=${String(options.force ?? false)}`;
      const result = await admin.ask('POST', path);
      if (options.wait) {
        await waitForNode(admin, name, options.timeout, ({ state, reason }) =>
          state === 'drained' ? undefined : reason,
        );
      }
      admin.report(result);
    });
}
