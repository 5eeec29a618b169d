import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startHealth, TOKEN, writeModule } from '../health/harness.js';
import { runCli, scratchDir, startCli } from '../support/cli.js';

const env = { CHAINVANE_AGENT_TOKEN: TOKEN };
const startAgent = (url: string, ...flags: string[]) =>
  startCli(['agent', '--balancer', url, '--node', 'a', ...flags], { env });

test('reports several nodes to several balancers, and stops cleanly', async () => {
  const [one, two] = [await startHealth(), await startHealth()];
  const agent = startAgent(one.url, '--balancer', two.url, '--node', 'b', '--cpu-weight', '0.5');
  for (const health of [one, two].flatMap(({ service }) => [
    service.node('a'),
    service.node('b'),
  ])) {
    await expect.poll(() => health.signals.sample).toBeDefined();
    const { cpu, memory, residual, iowait, steal } = health.signals.sample!;
    expect(iowait! + steal!).toBeLessThanOrEqual(1);
    expect(memory).toBeGreaterThan(0);
    expect(residual).toBeCloseTo(0.5 * (1 - cpu) + 0.5 * (1 - memory), 3);
    expect(health.cores).toBeGreaterThanOrEqual(1);
  }
  agent.child.kill('SIGTERM');
  expect(await agent.exited).toBe(0);
});

test('returns when its balancer does', async () => {
  const first = await startHealth();
  const { output } = startAgent(first.url);
  await expect.poll(() => output.stderr).toMatch(/Reporting for "a"/);
  await first.stop();
  const { service } = await startHealth({ port: first.port });
  await expect.poll(() => service.node('a').signals.sample).toBeDefined();
});

test('sends log entries as ids, and none of their text', async () => {
  const dir = scratchDir();
  const detector = writeModule(
    dir,
    'echo',
    `let note;
     return { observe(_, o) { if (o.events?.length) note = JSON.stringify(o); }, assess: () => ({ note }) };`,
  );
  const { service, url } = await startHealth({ dir, health: { detectors: [detector] } });
  const log = join(dir, 'node.log');
  writeFileSync(log, '');
  startAgent(url, '--log', log, '--state-dir', dir);
  const logAndLook = () => {
    appendFileSync(log, `${new Date().toISOString()} info stored diagnosis\n`);
    return service.node('a').signals.notes.join();
  };
  await expect.poll(logAndLook, { interval: 500 }).toMatch(/"template":\d+/);
  expect(logAndLook()).not.toContain('diagnosis');
});

test('both ends explain a wrong token and a wrong name', async () => {
  const { service, url } = await startHealth({ nodes: ['a', 'berlin'], perNode: { a: 'other' } });
  const stranger = startCli(['agent', '--balancer', url, '--node', 'a'], {
    env: { CHAINVANE_AGENT_TOKEN: 'mistyped-secret' },
  });
  const misnamed = startCli(['agent', '--balancer', url, '--node', 'berlim'], { env });
  await expect.poll(() => stranger.output.stderr).toMatch(/token was refused/);
  await expect.poll(() => misnamed.output.stderr).toMatch(/Did you mean "berlin"/);
  const warnings = service.status().warnings.join('\n');
  expect(warnings).toMatch(/agent for "a" at 127.0.0.1 was refused: its token is wrong/);
  expect(warnings).toMatch(/no node is named "berlim"/);
  expect(warnings + stranger.output.stderr).not.toContain('mistyped-secret');
});

test('says when wss:// meets a listener without TLS', async () => {
  const { output } = startAgent((await startHealth()).url.replace('ws:', 'wss:'));
  await expect.poll(() => output.stderr).toMatch(/does not speak TLS/);
});

test.skipIf(process.platform !== 'linux').each(['--pid', '--pid-file'])(
  'follows a process tree across a restart, by %s',
  async (flag) => {
    const dir = scratchDir();
    const pidFile = join(dir, 'node.pid');
    // The parent idles, so any CPU that is seen is its child's. The child ends with its parent.
    const worker = `process.stdin.on('end', process.exit).resume();
      setInterval(() => { for (const end = Date.now() + 20; Date.now() < end; ); }, 60)`;
    const parent = `child_process.spawn(process.execPath, ['-e', ${JSON.stringify(worker)}])`;
    const startNode = () => {
      const child = spawn(process.execPath, ['-e', parent, dir], { stdio: 'ignore' });
      onTestFinished(() => void child.kill());
      writeFileSync(pidFile, `${child.pid}\r\n`);
      return child;
    };
    const node = startNode();
    const { service, url } = await startHealth();
    const target = flag === '--pid' ? String(node.pid) : pidFile;
    const { output } = startAgent(url, flag, target, '--cores', '0.02', '--memory-mb', '10');
    const saturated = () => service.history('a').filter(({ residual }) => residual === 0).length;
    await expect.poll(saturated).toBeGreaterThan(1);
    expect(service.node('a').cores).toBe(0.02);

    node.kill();
    await expect.poll(() => output.stderr).toMatch(/No samples for now/);
    const before = saturated();
    startNode();
    await expect.poll(saturated).toBeGreaterThan(before);
  },
);

test('connects over TLS with a client certificate, and only to a balancer that it trusts', async () => {
  const [certFile, keyFile] = ['cert.pem', 'key.pem'].map((name) => join(scratchDir(), name));
  const request = 'req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=test';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', certFile, '-keyout', keyFile];
  execFileSync('openssl', [...request.split(' '), ...names], { stdio: 'ignore' });
  const [cert, key] = [readFileSync(certFile), readFileSync(keyFile)];
  const { service } = await startHealth();
  const server = createServer({ cert, key, ca: cert, requestCert: true });
  server.on('upgrade', (...args) => service.handleUpgrade(...args));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const url = `wss://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const { output } = startAgent(url);
  await expect.poll(() => output.stderr).toMatch(/self.signed certificate/);
  startAgent(url, '--tls-ca', certFile, '--tls-cert', certFile, '--tls-key', keyFile);
  await expect.poll(() => service.node('a').signals.sample).toBeDefined();
});

test.each([
  [[], '', /Set CHAINVANE_AGENT_TOKEN/],
  [['--cores', '2'], TOKEN, /--pid/],
  [['--pid', '99999999'], TOKEN, /no process 99999999/],
  [['--cpu-weight', '0.5', '--memory-weight', '0.2'], TOKEN, /sum to 1/],
  [['--node', 'b', '--log', 'node.log'], TOKEN, /one node/],
  [['--log-ignore', 'x'], TOKEN, /needs a --log/],
  [['--tls-ca', 'missing.pem'], TOKEN, /missing.pem/],
])('refuses %j in words', async (flags, token, message) => {
  const { url } = await startHealth();
  const { code, stderr } = await runCli(['agent', '--balancer', url, '--node', 'a', ...flags], {
    env: { CHAINVANE_AGENT_TOKEN: token },
  });
  expect(code).toBe(1);
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
});
