import { open } from 'node:fs/promises';
import type { Command } from 'commander';
import { keyedHash, queryHashes, type AuditEntry } from '../../balancer/server/audit-log.js';
import { normalizePath } from '../../src/chains/normalize-path.js';
import { loadConfig } from '../../src/config/load-config.js';
import { UserError } from '../../src/errors.js';

interface Options {
  readonly config: string;
  readonly file?: string[];
  readonly json?: boolean;
}

export function register(program: Command): void {
  program
    .command('audit <path>')
    .description('list who asked for a path, such as /api/chains/records/patients/17')
    .option('-c, --config <file>', 'the config that holds the audit key', 'chainvane.yaml')
    .option('--file <log...>', 'logs to search in place of the current one')
    .option('--json', 'print JSON lines')
    .action(async (url: string, options: Options) => {
      const { audit } = loadConfig(options.config);
      if (!audit) throw new UserError(`${options.config} has no audit section`);
      const pathHash = keyedHash(audit.key, normalizePath(url) ?? url);
      const parameters = queryHashes(audit.key, url);
      let found = 0;
      for (const file of options.file ?? [audit.file]) {
        for await (const line of (await open(file)).readLines()) {
          if (![pathHash, ...parameters].every((hash) => line.includes(hash))) continue;
          found++;
          console.log(options.json ? line : describe(line));
        }
      }
      if (found === 0) console.error('No access to this path is recorded.');
    });
}

function describe(line: string): string {
  try {
    const { at, caller, address, outcome, requestId } = JSON.parse(line) as AuditEntry;
    return [at, caller ?? '-', address ?? '-', outcome, requestId].join('  ');
  } catch {
    // A full disk can cut a line short, and what is left of it is still evidence.
    return line;
  }
}
