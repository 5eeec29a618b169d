import { InvalidArgumentError, type Command } from 'commander';
import { parseIsoTime } from '../../balancer/admin/query.js';
import { parseDuration } from '../../src/duration.js';
import { AdminClient, adminCommand, type AdminOptions } from '../admin-client.js';

interface Options extends AdminOptions {
  readonly from: string;
  readonly to?: string;
}

/** A duration counts back from now. A time with no zone is the user's, and not the balancer's. */
function toTime(text: string): string {
  const at = parseIsoTime(text) || Date.now() - (parseDuration(text) ?? NaN);
  if (!Number.isNaN(at)) return new Date(at).toISOString();
  throw new InvalidArgumentError(
    'Give a time such as 2027-01-04T09:30, or how long ago, such as 30m.',
  );
}

export function register(program: Command): void {
  adminCommand(program, 'mark-normal <node>')
    .description('tell the detectors that nothing was wrong with a node in a period')
    .requiredOption('--from <time>', 'an ISO 8601 time, or how long ago, such as 30m', toTime)
    .option('--to <time>', 'the end of the period (default: now)', toTime)
    .action(async (name: string, options: Options) => {
      const admin = new AdminClient(options);
      const query = new URLSearchParams({ from: options.from, to: options.to ?? toTime('0s') });
      const path = `/api/nodes/${encodeURIComponent(name)}/normal?${query.toString()}`;
      admin.report(await admin.ask('POST', path));
    });
}
