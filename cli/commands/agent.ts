import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { setFlagsFromString } from 'node:v8';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { Agent } from '../../agent/agent.js';
import type { TlsFiles } from '../../agent/balancer-link.js';
import { balancerUrl } from '../../agent/balancer-url.js';
import { CgroupMeter } from '../../agent/meters/cgroup-meter.js';
import { byPid, byPidFile } from '../../agent/meters/find-process.js';
import { hostMeter } from '../../agent/meters/host-meter.js';
import type { Meter } from '../../agent/meters/meter.js';
import { ProcessMeter } from '../../agent/meters/process-meter.js';
import { systemClock } from '../../src/clock.js';
import { messageOf, UserError } from '../../src/errors.js';
import { DEFAULT_WEIGHTS, type LoadWeights } from '../../src/residual-load.js';
import { untilStopped } from '../until-stopped.js';

interface Flags {
  balancer: string[];
  node: [string, ...string[]];
  log?: string[];
  stateDir?: string;
  cgroup?: string;
  pid?: number;
  pidFile?: string;
  cores?: number;
  memoryMb?: number;
  cpuWeight?: number;
  memoryWeight?: number;
  tlsCa?: string;
  tlsCert?: string;
  tlsKey?: string;
}

const tell = (message: string): void => console.error(`chainvane agent: ${message}`);
const repeated = (value: string, earlier: string[] = []): string[] => [
  ...new Set([...earlier, value]),
];

function numberWhere(fits: (value: number) => boolean, advice: string): (text: string) => number {
  return (text) => {
    if (/^\d*\.?\d+$/.test(text) && fits(Number(text))) return Number(text);
    throw new InvalidArgumentError(advice);
  };
}
const positive = numberWhere((value) => value > 0, 'Give a number above 0.');
const weight = numberWhere((value) => value <= 1, 'Give a number from 0 to 1.');

function readToken(): string {
  const token = process.env.CHAINVANE_AGENT_TOKEN?.trim();
  if (!token) throw new UserError("Set CHAINVANE_AGENT_TOKEN to the balancer's agent token.");
  if (/[^ -~]/.test(token)) throw new UserError('CHAINVANE_AGENT_TOKEN must be printable ASCII.');
  return token;
}

function weightsOf({ cpuWeight, memoryWeight }: Flags): LoadWeights {
  const cpu = cpuWeight ?? 1 - (memoryWeight ?? DEFAULT_WEIGHTS.memory);
  const memory = memoryWeight ?? 1 - cpu;
  if (Math.abs(cpu + memory - 1) > 1e-9) {
    throw new UserError('--cpu-weight and --memory-weight must sum to 1. Giving one is enough.');
  }
  return { cpu, memory };
}

function meterOf({ cgroup, pid, pidFile, cores, memoryMb }: Flags): Meter {
  if (cgroup !== undefined) return new CgroupMeter(cgroup, cores, systemClock);
  const findRoot = pid ? byPid(pid) : pidFile && byPidFile(pidFile);
  if (findRoot) {
    const limits = { cores: cores ?? 1, memory: memoryMb && memoryMb * 2 ** 20 };
    return new ProcessMeter(findRoot, limits, systemClock);
  }
  if (cores ?? memoryMb) {
    throw new UserError(
      '--cores and --memory-mb are limits for a node named by --pid or --pid-file.',
    );
  }
  return hostMeter;
}

function tlsOf({ tlsCa, tlsCert, tlsKey }: Flags, balancers: URL[]): TlsFiles {
  const [ca, cert, key] = [tlsCa, tlsCert, tlsKey].map((file) => file && readFileSync(file));
  if (!cert !== !key) throw new UserError('--tls-cert and --tls-key go together.');
  if (ca && !ca.includes('-----BEGIN')) throw new UserError('--tls-ca must be a PEM file.');
  if ((ca ?? cert) && balancers.every(({ protocol }) => protocol === 'ws:')) {
    throw new UserError('The --tls flags need a --balancer address that starts with wss://.');
  }
  try {
    createSecureContext({ ca, cert, key });
  } catch (error) {
    throw new UserError(
      `--tls-cert and --tls-key must be a matching PEM pair: ${messageOf(error)}`,
    );
  }
  return { ca, cert, key };
}

/** V8's optimising compilers and growing nursery cost 20 MB. Only log mining needs the compilers. */
function tradeSpeedForMemory({ log }: Flags): void {
  const compilers = log ? [] : ['--no-turbofan', '--no-maglev'];
  for (const flag of ['--semi-space-growth-factor=1', ...compilers]) setFlagsFromString(flag);
}

async function followLogsFor(
  agent: Agent,
  { log, node: [node, ...others], stateDir }: Flags,
): Promise<{ stop(): Promise<void> } | undefined> {
  if (!log) return undefined;
  if (others.length > 0) {
    throw new UserError('A log belongs to one node. With --log, run an agent for each --node.');
  }
  const { followLogs } = await import('../../agent/logs/follow-logs.js');
  const send = agent.sendLog.bind(agent);
  return followLogs({ files: log, node, stateDir, clock: systemClock, send, warn: tell });
}

async function run(flags: Flags): Promise<void> {
  tradeSpeedForMemory(flags);
  const balancers = flags.balancer.map(balancerUrl);
  const agent = new Agent({
    balancers,
    nodes: flags.node,
    token: readToken(),
    tls: tlsOf(flags, balancers),
    meter: meterOf(flags),
    weights: weightsOf(flags),
    clock: systemClock,
    tell,
  });
  const stopped = untilStopped();
  await agent.start();
  const logs = await followLogsFor(agent, flags);
  await stopped;
  await logs?.stop();
  agent.stop();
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
    .option('--state-dir <folder>', 'where template ids and log positions are kept')
    .option('--tls-ca <file>', "the authority that signed the balancer's certificate")
    .option('--tls-cert <file>', 'a client certificate')
    .option('--tls-key <file>', "the client certificate's key")
    .action(run);
}
