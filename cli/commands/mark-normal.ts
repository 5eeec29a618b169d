import type { Command } from 'commander';
import { parseDuration } from '../../src/duration.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';

interface Options extends AdminOptions {
  readonly from: string;
  readonly to: string;
}

/** A duration counts back from now. */
function toTime(text: string): string {
  const ago = parseDuration(text);
  return ago === undefined ? text : new Date(Date.now() - ago).toISOString();
}

export function register(program: Command): void {
  adminCommand(program, 'mark-normal <node>')
    .description('tell the detectors that nothing was wrong with a node in a period')
    .requiredOption('--from <time>', 'an ISO 8601 time, or how long ago, such as 30m')
    .option('--to <time>', 'the end of the period', '0s')
    .action(async (name: string, options: Options) => {
      const admin = new AdminClient(options);
      const query = new URLSearchParams({ from: toTime(options.from), to: toTime(options.to) });
      const path = `/api/nodes/${encodeURIComponent(name)}/normal?${query.toString()}`;
      admin.report(await admin.ask('POST', path));
    });
}
