import { setFlagsFromString } from 'node:v8';
import { type Command, Option } from 'commander';
import { numberWhere, repeated } from '../flag-values.js';
import type { AgentFlags } from '../run-agent.js';

/** One sample a second needs no optimising compiler and no roomy heap, which would cost 20 MB. */
const SMALL_V8 = [
  '--no-turbofan',
  '--no-maglev',
  '--optimize-for-size',
  '--semi-space-growth-factor=1',
];

const positive = numberWhere((value) => value > 0, 'Give a number above 0.');
const weight = numberWhere((value) => value <= 1, 'Give a number from 0 to 1.');

async function run(flags: AgentFlags): Promise<void> {
  for (const flag of SMALL_V8) setFlagsFromString(flag);
  // Only now, because merely loading the agent's packages would wake the compiler.
  const { runAgent } = await import('../run-agent.js');
  await runAgent(flags);
}

export function register(program: Command): void {
  program
    .command('agent')
    .description("report this host's load to balancers, with the token in CHAINVANE_AGENT_TOKEN")
    .requiredOption('--balancer <url>', "a balancer's agent listener (repeats)", repeated)
    .requiredOption('--node <name>', "the node's name in the balancer's config (repeats)", repeated)
    .addOption(
      new Option('--cgroup <path>', 'measure a cgroup against its limits, not the host').conflicts([
        'pid',
        'pidFile',
        'memoryMb',
      ]),
    )
    .addOption(
      new Option('--pid <pid>', 'measure a process and its descendants, not the host')
        .argParser(positive)
        .conflicts('pidFile'),
    )
    .option('--pid-file <file>', 'the same, for the process that a file names')
    .option('--cores <count>', 'cores that the process (default: 1) or cgroup can use', positive)
    .option('--memory-mb <size>', 'memory that the process may use', positive)
    .option('--cpu-weight <share>', "CPU's share of residual load (default: 0.8)", weight)
    .option('--memory-weight <share>', "memory's share of residual load (default: 0.2)", weight)
    .option('--log <file>', 'follow a log, sending template ids and no text (repeats)', repeated)
    .option('--log-ignore <regex>', 'leave out the log entries that match (repeats)', repeated)
    .option('--state-dir <folder>', 'where template ids and log positions are kept')
    .option('--tls-ca <file>', "the authority that signed the balancer's certificate")
    .option('--tls-cert <file>', 'a client certificate')
    .option('--tls-key <file>', "the client certificate's key")
    .action(run);
}
