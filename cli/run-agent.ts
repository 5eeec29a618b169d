import { readFileSync } from 'node:fs';
import { createSecureContext } from 'node:tls';
import { Agent } from '../agent/agent.js';
import type { TlsFiles } from '../agent/balancer-link.js';
import { balancerUrl } from '../agent/balancer-url.js';
import { CgroupMeter } from '../agent/meters/cgroup-meter.js';
import { byPid, byPidFile } from '../agent/meters/find-process.js';
import { HostMeter } from '../agent/meters/host-meter.js';
import type { Meter } from '../agent/meters/meter.js';
import { ProcessMeter } from '../agent/meters/process-meter.js';
import { systemClock } from '../src/clock.js';
import { messageOf, UserError } from '../src/errors.js';
import { DEFAULT_WEIGHTS, type LoadWeights } from '../src/residual-load.js';
import { untilStopped } from './until-stopped.js';

export interface AgentFlags {
  balancer: string[];
  node: [string, ...string[]];
  log?: string[];
  logIgnore?: string[];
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

function readToken(): string {
  const token = process.env.CHAINVANE_AGENT_TOKEN?.trim();
  if (!token) throw new UserError("Set CHAINVANE_AGENT_TOKEN to the balancer's agent token.");
  if (/[^ -~]/.test(token)) throw new UserError('CHAINVANE_AGENT_TOKEN must be printable ASCII.');
  return token;
}

function weightsOf({ cpuWeight, memoryWeight }: AgentFlags): LoadWeights {
  const cpu = cpuWeight ?? 1 - (memoryWeight ?? DEFAULT_WEIGHTS.memory);
  const memory = memoryWeight ?? 1 - cpu;
  if (Math.abs(cpu + memory - 1) > 1e-9) {
    throw new UserError('--cpu-weight and --memory-weight must sum to 1. Giving one is enough.');
  }
  return { cpu, memory };
}

function meterOf({ cgroup, pid, pidFile, cores, memoryMb }: AgentFlags): Meter {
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
  return new HostMeter(systemClock);
}

function tlsOf({ tlsCa, tlsCert, tlsKey }: AgentFlags, balancers: URL[]): TlsFiles {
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

async function followLogsFor(
  agent: Agent,
  { log, logIgnore: ignore, node: [node, ...others], stateDir }: AgentFlags,
): Promise<{ stop(): Promise<void> } | undefined> {
  if (!log) return undefined;
  if (others.length > 0) {
    throw new UserError('A log belongs to one node. With --log, run an agent for each --node.');
  }
  const { followLogs } = await import('../agent/logs/follow-logs.js');
  const send = agent.sendLog.bind(agent);
  return followLogs({ files: log, ignore, node, stateDir, clock: systemClock, send, warn: tell });
}

export async function runAgent(flags: AgentFlags): Promise<void> {
  if (flags.logIgnore && !flags.log) throw new UserError('--log-ignore needs a --log to follow.');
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
