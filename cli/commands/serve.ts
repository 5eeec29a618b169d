import { unwatchFile, watchFile } from 'node:fs';
import { Option, type Command } from 'commander';
import { Balancer, type ReloadCause } from '../../balancer/balancer.js';
import { createLog, LOG_LEVELS, logEvent, type LogOptions } from '../../balancer/log.js';
import { tuneEngine } from '../../balancer/server/tune-engine.js';
import type { ListenerUrls } from '../../balancer/server/listeners.js';
import { loadConfig, parseConfig, type LoadedConfig } from '../../src/config/load-config.js';
import { UserError } from '../../src/errors.js';
import { parseNodes } from '../node-arguments.js';
import { untilStopped } from '../until-stopped.js';

interface Options {
  readonly config?: string;
  readonly chain?: string;
  readonly node?: string[];
  readonly listen?: string;
  readonly admin?: string;
  readonly agents?: string;
  readonly dataDir?: string;
  readonly json?: boolean;
  readonly logLevel: LogOptions['level'];
}

const WATCH_MS = 250;
/** Longer than one look at the file, so that a save in two writes is not read half done. */
const SETTLE_MS = 400;

export function register(program: Command): void {
  const withoutFile = (flags: string, description: string): Option =>
    new Option(flags, description).conflicts('config');
  program
    .command('serve')
    .description('run the balancer')
    .option('-c, --config <file>', 'the config file (default: chainvane.yaml), reloaded when saved')
    .addOption(withoutFile('--chain <name>', 'without a file: the kind of chain'))
    .addOption(withoutFile('--node <url...>', 'without a file: a node, as URL or NAME=URL'))
    .addOption(withoutFile('--listen <address>', 'without a file: where clients connect'))
    .addOption(withoutFile('--admin <address>', 'without a file: the admin listener'))
    .addOption(withoutFile('--agents <address>', 'without a file: where agents connect'))
    .addOption(withoutFile('--data-dir <folder>', 'without a file: where state is kept'))
    .option('--json', 'print JSON lines')
    .addOption(
      new Option('--log-level <level>', 'the least that is logged')
        .choices(LOG_LEVELS)
        .default('info'),
    )
    .action(serve);
}

async function serve(options: Options): Promise<void> {
  const { chain, node, listen, admin, agents, dataDir } = options;
  const hasFlags = [chain, node, listen, admin, agents, dataDir].some((flag) => flag !== undefined);
  const file = hasFlags ? undefined : (options.config ?? 'chainvane.yaml');
  const load = (): LoadedConfig => (file === undefined ? fromFlags(options) : loadConfig(file));
  tuneEngine();
  const stopped = untilStopped();
  const log = createLog({ level: options.logLevel, json: options.json });
  const balancer = await Balancer.start(load(), {
    log,
    onEvent: (event) => logEvent(log, event),
  });

  let settling: NodeJS.Timeout | undefined;
  const reload = (cause: ReloadCause): void => {
    clearTimeout(settling);
    void balancer.reload(load, cause);
  };
  process.on('SIGHUP', () => reload('operator'));
  if (file !== undefined) {
    watchFile(file, { interval: WATCH_MS }, () => {
      clearTimeout(settling);
      settling = setTimeout(reload, SETTLE_MS, 'file-change');
    });
  }
  console.log(options.json ? JSON.stringify(balancer.urls) : greeting(balancer.urls));

  await stopped;
  if (file !== undefined) unwatchFile(file);
  await balancer.close();
}

function fromFlags({ chain, node, listen, admin, agents, dataDir }: Options): LoadedConfig {
  if (chain === undefined || node === undefined) {
    throw new UserError(
      'give --config FILE, or --chain with one --node URL for each node. Flags do not add to a file',
    );
  }
  const token = (name: string): string | undefined =>
    process.env[name] ? `\${${name}}` : undefined;
  const config = {
    listen,
    dataDir,
    admin: { listen: admin, token: token('CHAINVANE_ADMIN_TOKEN') },
    agents: { listen: agents, token: token('CHAINVANE_AGENT_TOKEN') },
    pools: { main: { chain, nodes: parseNodes(node) } },
  };
  return parseConfig(JSON.stringify(config), { file: 'command line' });
}

function greeting({ listen, admin, agents }: ListenerUrls): string {
  const closed = 'closed, because no agent token is set. Nodes are chosen by latency';
  return [
    `Clients  ${listen}`,
    `Admin    ${admin}`,
    `Agents   ${agents?.replace('http', 'ws') ?? closed}`,
  ].join('\n');
}
