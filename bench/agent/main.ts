// What the agent costs, beside an idle Node.js process. Linux only.
// Usage: node dist/bench/agent/main.js [SECONDS] [BUNDLE]
import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { WebSocketServer } from 'ws';
import { fieldOf, readKernelFile } from '../../agent/meters/kernel-file.js';
import { statOf } from '../../agent/meters/process-table.js';
import { builtFile } from '../../src/built-file.js';
import { NODE_HEADER } from '../../src/protocol/frames.js';

const WARM_UP_MS = 10_000;
const LOG_LINE_MS = 100;
const [seconds = '60', bundle] = process.argv.slice(2);

const frames = new Map<unknown, number>();
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
server.on('connection', (socket, { headers }) => {
  const node = headers[NODE_HEADER];
  socket.on('message', () => frames.set(node, (frames.get(node) ?? 0) + 1));
});
await once(server, 'listening');
const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;

function start(...args: string[]): ChildProcess {
  const env = { ...process.env, CHAINVANE_AGENT_TOKEN: 'bench' };
  return spawn(process.execPath, args, { env, stdio: 'ignore' });
}

function startAgent(file: string, name: string, ...flags: string[]): [string, ChildProcess] {
  return [name, start(file, 'agent', '--balancer', url, '--node', name, ...flags)];
}

const scratch = mkdtempSync(join(tmpdir(), 'chainvane-bench-'));
const log = join(scratch, 'node.log');
const writer = setInterval(() => {
  appendFileSync(log, `${new Date().toISOString()} info applied block ${Date.now()}\n`);
}, LOG_LINE_MS);

const cli = builtFile('cli/main.js');
const children = new Map([
  ['idle-node', start('-e', 'setInterval(() => {}, 1000)')],
  startAgent(cli, 'host'),
  startAgent(cli, 'cgroup', '--cgroup', '/'),
  startAgent(cli, 'process', '--pid', String(process.pid)),
  startAgent(cli, 'log', '--log', log, '--state-dir', scratch),
  ...(bundle ? [startAgent(bundle, 'bundle')] : []),
]);
const cpuSeconds = ({ pid = 0 }: ChildProcess): number => statOf(pid)?.cpuSeconds ?? NaN;
const peakMb = (child: ChildProcess | undefined): number =>
  (fieldOf(readKernelFile(`/proc/${child?.pid ?? 0}/status`), 'VmHWM') * 1024) / 1e6;

try {
  await sleep(WARM_UP_MS);
  frames.clear();
  const before = [...children.values()].map(cpuSeconds);
  await sleep(Number(seconds) * 1000);
  console.table(
    [...children].map(([name, child], index) => ({
      name,
      frames: frames.get(name) ?? 0,
      '% of a core': +((100 * (cpuSeconds(child) - Number(before[index]))) / +seconds).toFixed(2),
      'peak MB': +peakMb(child).toFixed(1),
      'over idle': +(peakMb(child) / peakMb(children.get('idle-node'))).toFixed(2),
    })),
  );
} finally {
  for (const child of children.values()) child.kill('SIGKILL');
  clearInterval(writer);
  server.close();
  rmSync(scratch, { recursive: true, maxRetries: 3 });
}
