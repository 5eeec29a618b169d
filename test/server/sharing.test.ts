// What the pool's cache, queues and deadlines owe to clients, seen from outside.
import { expect, test } from 'vitest';
import { workCall } from '../../bench/isolation/work-node.js';
import { RECORD } from '../support/asch-pool.js';
import { startBalancer } from '../support/balancer.js';
import { BALANCE, MB, startWorkPool } from './work-pool.js';

test('an answer is shared between plain requests', async () => {
  const { post, calls } = await startWorkPool();
  for (const agent of ['one', 'two']) await post(BALANCE, { 'user-agent': agent });
  expect(calls('eth_getBalance')).toHaveLength(1);
});

test.each([
  [['cache-control', 'max-age=5', 'cache-control', 'private']],
  [['vary', 'accept-encoding', 'vary', 'user-agent']],
])('an answer with the header lines %j is not given to another caller', async (lines) => {
  const { post, workNode, hooks } = await startWorkPool();
  workNode.answerHeaders = lines;
  hooks.result = ({ headers }) => headers['user-agent'];
  const ask = async (agent: string) => (await post(BALANCE, { 'user-agent': agent })).json.result;
  expect(await Promise.all(['0x1', '0x2'].map(ask))).toEqual(['0x1', '0x2']);
  expect(await ask('0x3')).toBe('0x3');
});

test('a header that the balancer has never heard of keeps answers apart', async () => {
  const { post, hooks } = await startWorkPool();
  hooks.result = ({ headers }) => headers['x-auth-token'] ?? '0x0';
  const ask = async (token?: string) =>
    (await post(BALANCE, token ? { 'x-auth-token': token } : {})).json.result;
  expect(await Promise.all(['0x1', '0x2'].map(ask))).toEqual(['0x1', '0x2']);
  expect([await ask(), await ask('0x3')]).toEqual(['0x0', '0x3']);
});

test('a batch of 1,000 calls with every node down has one deadline', async () => {
  const timeouts = { queue: '1s', request: '1s' };
  const { post, workNode, settled } = await startWorkPool({}, { timeouts });
  workNode.stop();
  const { json } = await post(Array.from({ length: 1000 }, (_, id) => workCall({}, id)));
  expect(json.filter((reply: object) => 'error' in reply)).toHaveLength(1000);
  await settled();
}, 20_000);

test('a side-chain request gets a 503 on time while DNS has found no node', async () => {
  const none = () => Promise.resolve([]);
  const main = {
    chain: 'asch',
    discover: { url: 'http://nodes.test:4096' },
    maxQueue: 2,
    timeouts: { queue: '200ms', request: '300ms' },
  };
  const dns = { addresses: none, services: none };
  const { ask, balancer } = await startBalancer({ pools: { main } }, { dns, ready: false });
  for (let count = 0; count < 4; count++) {
    const { status, text } = await ask(RECORD, { signal: AbortSignal.timeout(4500) });
    expect([status, text]).toEqual([503, expect.not.stringContaining('capacity')]);
  }
  await expect.poll(() => balancer.gateway.memory.used).toBe(0);
});

test("a client that floods with slow queries does not take a ward's turn", async () => {
  const clients = ['ward', 'export'].map((name) => ({ name, key: `${name}-key` }));
  const pool = await startWorkPool({ clients }, { maxInFlight: 8, timeouts: { queue: '30s' } });
  let release = () => {};
  const gate = new Promise<void>((resolve) => (release = resolve));
  pool.hooks.result = ({ headers }) => (headers['x-slow'] ? gate : undefined);
  const slow = { 'x-api-key': 'export-key', 'x-slow': 'yes' };
  const flood = Array.from({ length: 40 }, () => pool.post(workCall(), slow));
  await expect.poll(() => pool.balancer.gateway.inFlight).toBe(40);
  expect((await pool.post(workCall(), { 'x-api-key': 'ward-key' })).json).toHaveProperty('result');
  release();
  await Promise.all(flood);
});

test('a gzipped answer of 60 MB is not inflated into memory', async () => {
  const { post, settled } = await startWorkPool({ limits: { memory: '32MB', body: '1MB' } });
  const { json } = await post([workCall({ bytes: 60 * MB, zipped: true })]);
  expect(json[0].error.message).toMatch(/too large|share of the memory/);
  await settled();
});
