import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startFleet } from '../simulator/fleet.js';
import { poolOf } from '../support/balancer.js';
import { runCli } from '../support/cli.js';
import { startServe } from '../support/served.js';

const PLANTED = 'zebracanary';

test('secrets and record identifiers in traffic reach no log, metric, status or file', async () => {
  const { nodes } = await startFleet(2, { forging: 'manual' });
  const lb = await startServe({
    pools: { main: poolOf(nodes, { timeouts: { attempt: '1s' } }) },
    clients: [{ name: 'ward', key: `${PLANTED}-key` }],
    audit: { file: 'chainvane-data/audit.log', key: `${PLANTED}-audit-key` },
  });
  await lb.ready();
  const ids: string[] = [];
  const send = async (path: string, init: RequestInit = {}, key = `${PLANTED}-key`) => {
    const headers = { 'x-api-key': key, cookie: PLANTED, 'content-type': 'application/json' };
    const response = await fetch(lb.url + path, { ...init, headers });
    ids.push(response.headers.get('x-request-id')!);
    return response.text();
  };
  const record = `/api/chains/records/records/${PLANTED}-17`;
  const body = JSON.stringify({
    secret: PLANTED,
    fee: '1',
    type: 1000,
    args: `["${PLANTED}","${PLANTED}"]`,
  });

  expect(await send(record)).toContain(PLANTED);
  const { privateKey } = JSON.parse(await send('/api/accounts/new'));
  for (const answer of [undefined, 'drop', 'html', 'cut-off'] as const) {
    for (const node of nodes) node.faults = { answer, only: new RegExp(`${PLANTED}|^PUT`) };
    await send(`/api/chains/records/${PLANTED}?id=${PLANTED}`);
    await send(`/api/v2/transactions/${PLANTED}`);
    await send('/api/chains/records/transactions/unsigned', { method: 'PUT', body });
  }
  await send(`/api/chains/${PLANTED}/x`);
  await send(`/api/delegates/forging/${PLANTED}`, { method: 'POST', body });
  await send(`/${PLANTED}/%zz`);
  await send(record, {}, `${PLANTED}-wrong-key`);

  const pages = ['/api/status', '/metrics', ...ids.map((id) => `/api/requests/${id}`)];
  const shown = await Promise.all(pages.map((page) => fetch(lb.admin + page)));
  expect(shown.map(({ status }) => status)).toEqual(pages.map(() => 200));
  const texts = await Promise.all(shown.map((response) => response.text()));
  lb.child.kill('SIGTERM');
  await lb.exited;
  const data = join(lb.dir, 'chainvane-data');
  const files = readdirSync(data).map((name) => readFileSync(join(data, name), 'latin1'));
  const everything = [...texts, ...files, lb.output.stdout, lb.output.stderr].join('\n');
  expect(everything).toContain('denial');
  expect(everything).not.toContain(PLANTED);
  expect(everything).not.toContain(privateKey);

  // The audit log names no record, and yet tells who read this one.
  const { stdout } = await runCli(['audit', record, '--config', lb.file, '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    caller: 'ward',
    requestId: ids[0],
    height: 60,
    outcome: 'good',
  });
});
