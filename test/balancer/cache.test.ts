import { expect, test } from 'vitest';
import { HEIGHT, RECORD, startAschPool } from '../support/asch-pool.js';

const BLOCK = '/api/v2/blocks/50';
const slowly = { headers: { 'x-sim-work': '400' } };
const unhedged = { pool: { hedge: false, spotChecks: 0 } };
const times = <Result>(count: number, make: () => Result) => Array.from({ length: count }, make);

test('a final block is asked for once, however the chain grows', async () => {
  const { ask, arrivals, chain, served } = await startAschPool(unhedged);
  const first = await ask(BLOCK);
  chain.forge(2);
  await expect.poll(() => served()).toBe(102);
  expect(await ask(BLOCK)).toMatchObject({ text: first.text, height: 102 });
  expect(arrivals(BLOCK)).toHaveLength(1);
});

test('an answer that changes with each block is kept for that block alone', async () => {
  const { ask, arrivals, chain, served } = await startAschPool(unhedged);
  const confirmations = async () =>
    (await ask('/api/blocks/full?height=50')).json.block.confirmations;
  expect([await confirmations(), await confirmations()]).toEqual([50, 50]);
  expect(arrivals('/full')).toHaveLength(1);
  chain.forge();
  await expect.poll(() => served()).toBe(101);
  expect(await confirmations()).toBe(51);
});

test('a hit is never older than a read that has just finished', async () => {
  const { ask, chain } = await startAschPool({ chain: { blockTime: 10_000 } });
  for (let height = 101; height < 105; height++) {
    await ask(HEIGHT);
    chain.forge();
    await ask('/api/accounts?address=A1');
    expect((await ask(HEIGHT)).json.height).toBe(height);
  }
});

test('a read does not join one that began before the height rose', async () => {
  const { ask, chain, arrivals, served } = await startAschPool(unhedged);
  const early = ask('/api/blocks/getStatus', { headers: { 'x-sim-work': '3000' } });
  await expect.poll(() => arrivals('getStatus').length).toBe(1);
  chain.forge();
  await expect.poll(() => served()).toBe(101);
  expect((await ask('/api/blocks/getStatus')).json.height).toBe(101);
  expect(arrivals('getStatus')).toHaveLength(2);
  await early;
});

test('a change of branch purges the cache', async () => {
  const { ask, nodes, eventKinds } = await startAschPool();
  const before = await ask(BLOCK);
  for (const node of nodes) node.main.fork(60);
  await expect.poll(eventKinds).toContain('reorg');
  expect((await ask(BLOCK)).json.block.id).not.toBe(before.json.block.id);
});

test('a block that was asked for too early is found later', async () => {
  const { ask, chain } = await startAschPool({ chain: { blockTime: 10_000 } });
  expect((await ask('/api/v2/blocks/101')).json.error).toBe('Block not found');
  chain.forge();
  expect((await ask('/api/v2/blocks/101')).json.block.height).toBe(101);
});

test.each(['html', 'cut-off'] as const)('%s with HTTP 200 is never cached', async (answer) => {
  const { ask, a } = await startAschPool({ nodes: 1 });
  a.faults = { answer, only: /v2\/blocks/ };
  expect((await ask(BLOCK)).status).toBe(502);
  a.heal();
  expect((await ask(BLOCK)).json.block.height).toBe(50);
});

test('ten identical reads whose first caller hangs up make one call and nine replies', async () => {
  const { ask, arrivals, balancer } = await startAschPool(unhedged);
  const leave = new AbortController();
  const headers = { 'x-sim-work': '2500' };
  const first = ask(BLOCK, { headers, signal: leave.signal });
  await expect.poll(() => arrivals(BLOCK).length).toBe(1);
  const others = times(9, () => ask(BLOCK, { headers }));
  await expect.poll(() => balancer.gateway.inFlight).toBe(10);
  leave.abort();
  await expect(first).rejects.toThrow();
  expect((await Promise.all(others)).map(({ json }) => json.block.height)).toEqual(
    Array(9).fill(50),
  );
  expect(arrivals(BLOCK)).toHaveLength(1);
});

test('two callers never get the same new account', async () => {
  const { ask } = await startAschPool();
  const replies = await Promise.all(times(10, () => ask('/api/accounts/new', slowly)));
  expect(new Set(replies.map(({ json }) => json.privateKey)).size).toBe(10);
});

test.each(['authorization', 'cookie', 'x-api-key'])(
  'a request with %s is never shared',
  async (name) => {
    const { ask, arrivals } = await startAschPool(unhedged);
    await Promise.all(times(3, () => ask(BLOCK, { headers: { [name]: 'x', ...slowly.headers } })));
    await ask(BLOCK);
    await ask(BLOCK, { headers: { [name]: 'x' } });
    expect(arrivals(BLOCK)).toHaveLength(5);
  },
);

test("an application's route is cached only when the operator lists it", async () => {
  const routes = [{ match: 'GET /api/chains/records/reports/:name', kind: 'read', cache: true }];
  const { ask, arrivals } = await startAschPool({ pool: { routes, hedge: false } });
  for (const path of [RECORD, RECORD, ...times(2, () => '/api/dapps/records/reports/weekly')]) {
    expect((await ask(path)).status).toBe(200);
  }
  expect([arrivals('patient').length, arrivals('weekly').length]).toEqual([2, 1]);
});

test('the cache stays within its size', async () => {
  const { ask, arrivals } = await startAschPool({ pool: { ...unhedged.pool, cache: '8KB' } });
  for (let height = 50; height < 70; height++) await ask(`/api/v2/blocks/${height}`);
  await ask(BLOCK);
  await ask('/api/v2/blocks/69');
  expect([arrivals(BLOCK).length, arrivals('/69').length]).toEqual([2, 1]);
});
