import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { ACCOUNT, call, error, hex, resultsOf, startEvmPool } from './mock-pool.js';

const reads = (count: number, first = 0) =>
  Array.from({ length: count }, (_, id) => call('eth_call', [{ data: first + id }, 'latest'], id));
const sizesOf = (seen: { body: string }[]) =>
  seen.map(({ body }) => [JSON.parse(body)].flat().length);

test('100 calls take at most 4 requests, and only what the cache lacks is sent', async () => {
  const { ask, seen, calls } = await startEvmPool();
  const { json } = await ask('/', { json: reads(100) });
  expect(json).toEqual(reads(100).map(({ id }) => ({ jsonrpc: '2.0', id, result: hex(1000) })));
  expect(seen.length).toBeLessThanOrEqual(4);
  expect(resultsOf((await ask('/', { json: reads(100, 90) })).json)).toEqual([hex(1000)]);
  expect(calls('eth_call')).toHaveLength(190);
});

test('batches that are never repeated evict nothing from a full cache', async () => {
  const { ask, rpc, calls } = await startEvmPool([0], { cache: '1MB' });
  await rpc('eth_getBalance', ACCOUNT, '0x5');
  for (let first = 0; first < 1000; first += 20) await ask('/', { json: reads(20, first) });
  await rpc('eth_getBalance', ACCOUNT, '0x5');
  expect(calls('eth_getBalance')).toHaveLength(1);
  for (let round = 0; round < 4; round++) await ask('/', { json: reads(20, 5000) });
  expect(calls('eth_call')).toHaveLength(1040);
});

test('a batch reads one block, though blocks arrive while it runs', async () => {
  const { ask, nodes, forge } = await startEvmPool([0, 0], {
    limits: [{ batch: 5 }, { batch: 5 }],
  });
  let next: Promise<void> | undefined;
  for (const node of nodes) {
    node.api = async (request) => {
      if (request.body.includes('"data":0}')) await (next ??= forge(2));
      return evmApi(request, node);
    };
  }
  const others = [call('eth_blockNumber'), call('eth_getProof', [ACCOUNT, [], 'latest'])];
  const { json } = await ask('/', { json: [...reads(60), ...others] });
  expect(resultsOf(json)).toEqual([hex(1000)]);
});

test("a node's limit on batches is kept to when it is set, and learnt when it is not", async () => {
  const limits = [{ batch: 10 }];
  const told = await startEvmPool([0], { limits, nodes: { a: { caps: { batch: 10 } } } });
  expect(resultsOf((await told.ask('/', { json: reads(100) })).json)).toEqual([hex(1000)]);
  expect(Math.max(...sizesOf(told.seen))).toBe(10);

  const { ask, seen, known } = await startEvmPool([0], { limits });
  let round = 0;
  const largestSent = async () => {
    seen.length = 0;
    expect(resultsOf((await ask('/', { json: reads(100, 100 * round++) })).json)).toEqual([
      hex(1000),
    ]);
    return Math.max(...sizesOf(seen));
  };
  await largestSent();
  await expect.poll(() => known('a')).toContain('caps batch at 10');
  expect(await largestSent()).toBe(10);
});

test('each call of a packed request is retried, or fails, by itself', async () => {
  const { ask, stub, calls } = await startEvmPool([0, 0]);
  const failed = new Set();
  stub('eth_call', ([{ data }]) => {
    if (data === 7) return error('execution reverted', 3);
    return data % 10 === 3 && !failed.has(data) && failed.add(data)
      ? error('hiccup')
      : { result: data };
  });
  const { json } = await ask('/', { json: reads(40) });
  expect(json.map((reply: { result?: number }) => reply.result)).toEqual(
    reads(40).map(({ id }) => (id === 7 ? undefined : id)),
  );
  expect(calls('eth_call')).toHaveLength(44);
});

test('a call that is known to be slow travels apart from the rest', async () => {
  const { ask, rpc, stub, seen } = await startEvmPool([0, 0]);
  stub('debug_traceTransaction', () => sleep(300, { result: {} }));
  await Promise.all([1, 2, 3].map((hash) => rpc('debug_traceTransaction', hash)));
  for (let data = 0; data < 10; data++) await rpc('eth_call', { data: -1 - data });
  await ask('/', { json: [call('debug_traceTransaction', [4]), ...reads(50)] });
  expect(sizesOf(seen.filter(({ body }) => body.includes('debug_')))).toEqual([1, 1, 1, 1]);
});

test('writes in a batch are sent one by one, in order', async () => {
  const { ask, calls, seen } = await startEvmPool();
  const raws = Array.from({ length: 12 }, (_, index) => hex(16 + index));
  await ask('/', { json: raws.map((raw) => call('eth_sendRawTransaction', [raw])) });
  expect(calls('eth_sendRawTransaction').map(({ params }) => params[0])).toEqual(raws);
  expect(seen).toHaveLength(12);
});
