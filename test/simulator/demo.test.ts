import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { DemoFleet } from '../../cli/demo/demo-fleet.js';
import { SCENES } from '../../cli/demo/scenes.js';
import { freePort } from '../../src/free-port.js';
import { runCli, startCli } from '../support/cli.js';

const SLOW_START = { timeout: 50_000 };

test('with real agents, a node 30 blocks behind answers no read and the others share', async () => {
  const fleet = new DemoFleet();
  onTestFinished(() => fleet.stop());
  const { listen, admin } = await fleet.start(AbortSignal.timeout(SLOW_START.timeout));
  for (const ledger of ['main', 'records'])
    fleet.nodes[2].send({ type: 'lag', ledger, blocks: 30 });
  const nodes = async () => (await (await fetch(`${admin}/api/status`)).json()).pools[0].nodes;
  for (const ledger of ['main', 'records']) {
    await expect
      .poll(async () => (await nodes()).map(({ ledgers }) => ledgers[ledger].height))
      .toSatisfy(([a, , c]) => c <= a - 29);
  }
  await expect.poll(async () => (await nodes())[2].state).not.toBe((await nodes())[0].state);
  for (const { residual } of await nodes()) expect(residual).toBeGreaterThan(0);

  const answered = { a: 0, b: 0, c: 0 };
  const paths = ['/api/chains/records/records/p1', '/api/accounts/getBalance?address=A1'];
  const client = async (path) => {
    for (let read = 0; read < 50; read++) {
      const answer = await fetch(listen + path);
      expect((await answer.json()).success).toBe(true);
      answered[answer.headers.get('x-sim-node')]++;
    }
  };
  await Promise.all([...paths, ...paths, ...paths].map(client));
  expect(answered.c).toBe(0);
  expect(Math.min(answered.a, answered.b)).toBeGreaterThan(45);
});

test('the demo prints commands that work, and Ctrl-C ends all of it', async () => {
  const { child, output, exited } = startCli(['demo', '--duration', '40s']);
  await expect.poll(() => output.stdout, SLOW_START).toContain('0 stale, 0 failed');
  const [, url] = /curl -i (\S+)/.exec(output.stdout);
  await expect.poll(async () => (await (await fetch(url)).json()).entries).not.toEqual([]);
  const printed = (name) => new RegExp(`chainvane (${name} .*)`).exec(output.stdout)[1].split(' ');
  expect((await runCli(printed('status'))).stdout).toMatch(/^Pool clinic: /);
  await expect.poll(async () => (await runCli(printed('audit'))).stdout).toContain(' good ');

  child.kill('SIGINT');
  expect(await exited).toBe(0);
  expect(output.stderr).toBe('');
  await expect(fetch(url)).rejects.toThrow();
});

test('the demo plays every scene and stops by itself', async () => {
  const { code, stdout } = await runCli(['demo', '--duration', '2s', '--json']);
  const [addresses, ...counts] = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(addresses.admin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  expect([...new Set(counts.map(({ scene }) => scene))]).toEqual(SCENES.map(({ name }) => name));
  expect(counts.filter(({ beforeJob }) => beforeJob)).toHaveLength(14);
  expect(counts.filter(({ stale }) => stale > 0)).toEqual([]);
});

test('a duration that is no time is refused', async () => {
  const { code, stderr } = await runCli(['demo', '--duration', 'soon']);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/--duration.*Give a length of time/)]);
});

test('a busy port is passed over', async () => {
  const port = await freePort();
  const server = createServer().listen(port, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  expect(await freePort(port)).not.toBe(port);
});
