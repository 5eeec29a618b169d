import { open, type FileHandle } from 'node:fs/promises';
import type { Command } from 'commander';
import {
  keyedHash,
  queryHashes,
  transactionHash,
  type AuditEntry,
} from '../../balancer/server/audit-log.js';
import { normalizePath } from '../../src/chains/normalize-path.js';
import { loadConfig } from '../../src/config/load-config.js';
import { messageOf, UserError } from '../../src/errors.js';

interface Options {
  readonly config: string;
  readonly transaction?: string;
  readonly file?: string[];
  readonly json?: boolean;
}

/** Lines are matched as text, since a full disk can cut one short, and the rest is still evidence. */
type Search = (line: string) => boolean;

export function register(program: Command): void {
  program
    .command('audit [path]')
    .description(
      'list who asked for a path, such as /api/chains/records/patients/17, or read the raw ledger that holds it',
    )
    .option('--transaction <id>', 'list who wrote this transaction')
    .option('-c, --config <file>', 'the config that holds the audit key', 'chainvane.yaml')
    .option('--file <log...>', 'logs to search in place of the current one')
    .option('--json', 'print JSON lines')
    .action(audit);
}

async function audit(path: string | undefined, options: Options): Promise<void> {
  const { transaction } = options;
  if ((path === undefined) === (transaction === undefined)) {
    throw new UserError('give either a path or --transaction ID');
  }
  const { audit } = loadConfig(options.config);
  if (!audit) throw new UserError(`${options.config} has no audit section`);
  const matches =
    path === undefined ? writesOf(audit.key, transaction ?? '') : readsOf(audit.key, path);
  let found = 0;
  for (const file of options.file ?? [audit.file]) {
    for await (const line of (await openLog(file)).readLines()) {
      if (!matches(line)) continue;
      found++;
      console.log(options.json ? line : describe(line));
    }
  }
  if (found > 0) return;
  console.error(`No ${path ? 'access to this path' : 'write of this transaction'} is recorded.`);
}

function writesOf(key: string, id: string): Search {
  const hash = transactionHash(key, id);
  return (line) => line.includes(hash);
}

function readsOf(key: string, written: string): Search {
  const url = written.replace(/^https?:\/\/[^/]+/i, '');
  const path = normalizePath(url) ?? url;
  const direct = [keyedHash(key, path), ...queryHashes(key, url)];
  const parents = [...`${path}/`.matchAll(/\//g)].map(({ index }) =>
    keyedHash(key, `${path.slice(0, index)}/`),
  );
  return (line) =>
    direct.every((hash) => line.includes(hash)) ||
    parents.some((hash) => line.includes(`"exposesHash":"${hash}`));
}

async function openLog(file: string): Promise<FileHandle> {
  if (file.endsWith('.gz')) throw new UserError(`${file} is compressed: unpack it first`);
  try {
    return await open(file);
  } catch (error) {
    throw new UserError(`cannot read the audit log: ${messageOf(error)}`);
  }
}

function describe(line: string): string {
  try {
    const { at, caller, address, outcome, requestId, route, exposesHash } = JSON.parse(
      line,
    ) as AuditEntry;
    const how = exposesHash === undefined ? [] : [`raw ledger: ${route}`];
    return [at, caller ?? '-', address ?? '-', outcome, requestId, ...how].join('  ');
  } catch {
    return line;
  }
}
