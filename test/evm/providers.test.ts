import type { IncomingHttpHeaders } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { idleCalls } from '../../bench/evm/idle-backup.js';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { ACCOUNT, call, hex, startEvmPool } from './mock-pool.js';

test.for([12_000, 250])(
  'an idle backup gets a few thousand calls a day, with %i ms blocks',
  async (blockTime) => {
    const minutes = 4;
    const perDay = ((await idleCalls(blockTime, minutes * 60_000)) * 24 * 60) / minutes;
    expect(perDay).toBeGreaterThan(0);
    expect(perDay).toBeLessThan(6000);
  },
);

test("a backup serves only in need, with its own headers and none of the client's", async () => {
  const b = { backup: true, headers: { 'x-api-key': 'paid' } };
  const { ask, nodes, ledger } = await startEvmPool([0, 0], { nodes: { b }, cache: false });
  const heard: IncomingHttpHeaders[] = [];
  nodes[1]!.api = (request, node) => {
    if (request.body.includes(ACCOUNT)) heard.push(request.headers);
    return evmApi(request, node);
  };
  const headers = { authorization: 'Bearer secret', cookie: 'secret', 'x-auth-token': 'secret' };
  const read = async () =>
    (await ask('/', { json: call('eth_getBalance', [ACCOUNT]), headers })).json;
  for (let round = 0; round < 20; round++) await read();
  expect(heard).toEqual([]);

  ledger.forge(30);
  await expect.poll(read).toMatchObject({ result: hex(1030) });
  await nodes[0]!.stop();
  expect(await read()).toMatchObject({ result: hex(1030) });
  expect(heard).toMatchObject([b.headers]);
  expect(JSON.stringify(heard)).not.toMatch(/secret/);
});

test('probes wait for as long as Retry-After says', async () => {
  const { nodes } = await startEvmPool([0, 0]);
  let calls = 0;
  nodes[1]!.api = () => (calls++, { status: 429, headers: { 'retry-after': '60' }, body: 'no' });
  await expect.poll(() => calls).toBeGreaterThan(0);
  await sleep(500);
  const before = calls;
  await sleep(2500);
  expect(calls).toBe(before);
});

test("a node's daily budget counts probes too, and the others serve once it is spent", async () => {
  const { rpc, nodes } = await startEvmPool([0, 0], { nodes: { b: { budget: { perDay: 40 } } } });
  let calls = 0;
  nodes[1]!.api = (request, node) => (calls++, evmApi(request, node));
  for (let data = 0; data < 200; data++)
    expect(await rpc('eth_call', { data })).toHaveProperty('result');
  expect(calls).toBeLessThan(40);
});
