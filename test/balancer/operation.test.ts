import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { runCli, scratchDir, startCli } from '../support/cli.js';
import { startServe } from '../support/served.js';

/** Reads without pause until told to stop, and gives the statuses that were seen. */
function keepReading(url: string) {
  const statuses = new Set<number>();
  let isStopped = false;
  const readers = Array.from({ length: 4 }, async () => {
    while (!isStopped) {
      const response = await fetch(url + RECORD);
      await response.text();
      statuses.add(response.status);
    }
  });
  return async () => {
    isStopped = true;
    await Promise.all(readers);
    return [...statuses];
  };
}

test('saving the config swaps nodes, policy and forecaster without dropping a request', async () => {
  const { nodes } = await startFleet(3, { forging: 'manual' }, { queryMs: 30 });
  const { url, save, status, ready, file, child } = await startServe({
    pools: { main: poolOf(nodes.slice(0, 1)) },
  });
  await ready();
  const stop = keepReading(url);

  const routes = [{ match: 'POST /api/chains/records/search', kind: 'read' }];
  const pool = poolOf(nodes.slice(1), { policy: 'least-latency', routes });
  save({ pools: { main: pool }, health: { forecaster: 'arima' } });
  await expect.poll(async () => (await status()).pools[0]!.policy).toBe('least-latency');
  await expect
    .poll(async () => (await status()).pools[0]!.nodes.every(({ requests }) => requests > 0))
    .toBe(true);
  expect(JSON.stringify((await status()).health.modules)).toContain('arima');

  writeFileSync(file, 'pools:\n  main:\n    chain: ash\n');
  await expect
    .poll(async () => (await status()).warnings.join())
    .toMatch(/chainvane.yaml:3.*"asch"/);
  const reloads = async () =>
    (await status()).events.filter(({ kind }) => kind.startsWith('reload')).length;
  const before = await reloads();
  child.kill('SIGHUP');
  await expect.poll(reloads).toBeGreaterThan(before);
  expect(await stop()).toEqual([200]);
});

test('a reload swaps keys, and refuses what only a restart can change', async () => {
  const clients = (key: string) => [{ name: 'ward', key }];
  const { ask, reload, settings, status } = await startAschPool({
    config: { clients: clients('old') },
  });
  const statusWith = async (key: string) =>
    (await ask(BALANCE, { headers: { 'x-api-key': key } })).status;
  await reload({ ...settings, clients: clients('new') });
  expect([await statusWith('old'), await statusWith('new')]).toEqual([401, 200]);
  await reload({ ...settings, listen: '127.0.0.1:1' });
  expect(status().warnings.join()).toContain('restart to change');
  expect(await statusWith('old')).toBe(401);
});

test('a rolling upgrade can be scripted, and the last holder needs --force', async () => {
  const { nodes } = await startFleet(2, { forging: 'manual' }, { queryMs: 200 });
  const [a] = nodes;
  const { url, run, ready, status } = await startServe({
    pools: { main: poolOf(nodes, { writers: ['b'] }) },
  });
  await ready();
  const stop = keepReading(url);

  expect(await run('drain', 'b')).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/last writer.*writes wait/),
  });
  expect((await run('undrain', 'b', '--wait')).code).toBe(0);
  expect((await run('drain', 'a', '--wait')).code).toBe(0);
  expect((await status()).pools[0]!.nodes[0]).toMatchObject({ state: 'drained', inFlight: 0 });
  expect((await run('drain', 'b')).stderr).toContain('last holder');
  await a!.stop();
  await expect.poll(async () => (await status()).pools[0]!.nodes[0]!.height).toBeNull();
  expect((await run('undrain', 'a', '--wait', '--timeout', '200ms')).stderr).toContain(
    'gave up waiting',
  );
  await a!.start();
  expect((await run('undrain', 'a', '--wait')).code).toBe(0);
  expect(await stop()).toEqual([200]);

  expect((await run('drain', 'b', '--force')).code).toBe(0);
  const { stdout } = await run('status');
  expect(stdout).toMatch(/^a +(healthy|recovering) +100 +60/m);
  expect(stdout).toContain('b was drained. b is the last writer');
});

test('served heights and drains survive kill -9, until an operator resets them', async () => {
  const { nodes } = await startFleet(3, { forging: 'manual', blockTime: 300 });
  const [a, b, c] = nodes;
  for (const node of [b, c]) node!.records.lag(30);
  const settings = { pools: { main: poolOf(nodes, { blockTime: '300ms' }) } };
  const first = await startServe(settings);
  await first.ready();
  await fetch(`${first.admin}/api/nodes/c/drain`, { method: 'POST' });
  expect((await fetch(first.url + RECORD)).headers.get('x-chainvane-height')).toBe('60');
  first.child.kill('SIGKILL');
  await Promise.all([first.exited, a!.stop()]);

  const { url, status, run, ready } = await startServe(settings, first.dir);
  await ready();
  expect((await fetch(url + RECORD)).status).toBe(503);
  expect((await status()).pools[0]!.nodes[2]!.state).toBe('drained');
  expect((await run('reset-height', 'main', 'records')).code).toBe(0);
  expect((await fetch(url + RECORD)).headers.get('x-chainvane-height')).toBe('30');
});

test('SIGTERM finishes the requests in flight', async () => {
  const { nodes } = await startFleet(1, { forging: 'manual' }, { queryMs: 1000 });
  const { url, child, exited, ready } = await startServe({ pools: { main: poolOf(nodes) } });
  await ready();
  const reply = fetch(url + RECORD);
  await expect.poll(() => nodes[0]!.requests.some((request) => request.url === RECORD)).toBe(true);
  child.kill('SIGTERM');
  expect(await (await reply).json()).toMatchObject({ success: true });
  expect(await exited).toBe(0);
});

test('corrupt files and a full audit disk stop no routing, and the old files are kept', async () => {
  const dir = scratchDir();
  const data = join(dir, 'chainvane-data');
  mkdirSync(data);
  for (const name of ['state.json', 'chainvane.db'])
    writeFileSync(join(data, name), `broken ${name}`);
  const { nodes } = await startFleet(1, { forging: 'manual' });
  const audit = { file: '/dev/full', key: 'sixteen characters' };
  const { ask, status } = await startBalancer({ pools: { main: poolOf(nodes) }, audit }, { dir });

  expect((await ask(RECORD)).status).toBe(200);
  await expect.poll(() => status().warnings.join()).toMatch(/could not be read.*audit log/);
  const kept = readdirSync(data, { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(join(data, name), 'utf8'));
  expect(kept).toEqual(expect.arrayContaining(['broken state.json', 'broken chainvane.db']));
});

test('serve runs from flags alone, and says that the agent listener is closed', async () => {
  const { nodes } = await startFleet(2, { forging: 'manual' });
  const flags = ['--chain', 'asch', ...nodes.flatMap(({ url }) => ['--node', url])];
  const ports = ['--listen', '0', '--admin', '0'];
  const env = { CHAINVANE_AGENT_TOKEN: '' };
  const { output } = startCli(['serve', ...flags, ...ports], { cwd: scratchDir(), env });
  await expect.poll(() => output.stdout, { timeout: 40_000 }).toMatch(/Agents +closed/);
  const [, url] = /Clients +(http:\/\/127\.0\.0\.1:\d+)/.exec(output.stdout)!;
  expect((await fetch(url + BALANCE)).status).toBe(200);

  const taken = await runCli(['serve', ...flags, '--listen', new URL(url!).host], {
    cwd: scratchDir(),
  });
  expect(taken).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^chainvane: cannot listen/m),
  });
});
