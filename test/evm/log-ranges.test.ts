import fc from 'fast-check';
import { expect, test } from 'vitest';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { EMITTERS } from '../../bench/mock-nodes/evm-chain.js';
import { partSize } from '../../src/chains/evm/log-range.js';
import { fuzzing } from '../support/fuzzing.js';
import { call, error, hex, nodesOf, startEvmPool, times } from './mock-pool.js';

const range = (from: number, to: number | string) => ({
  fromBlock: hex(from),
  toBlock: typeof to === 'string' ? to : hex(to),
  address: EMITTERS[0],
});
const heights = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => from + index);
const heightsIn = (reply: { result?: { blockNumber: string }[] }) =>
  reply.result?.map(({ blockNumber }) => Number(blockNumber)) ?? reply;

test('a long range runs across the fleet in aligned parts, whose final ones are cached', async () => {
  const { rpc, calls } = await startEvmPool([0, 0, 0], { height: 30_000, cache: '64MB' });
  expect(heightsIn(await rpc('eth_getLogs', range(123, 'latest')))).toEqual(heights(123, 30_000));
  expect(nodesOf(calls('eth_getLogs')).length).toBeGreaterThan(1);
  const before = calls('eth_getLogs').length;
  expect(heightsIn(await rpc('eth_getLogs', range(4000, 24_999)))).toEqual(heights(4000, 24_999));
  const asked = calls('eth_getLogs').slice(before);
  expect(asked.map(({ params }) => params[0])).toEqual([range(4000, 4999)]);
});

test("a node's cap on the range is learnt, and then respected", async () => {
  const { rpc, calls, known } = await startEvmPool([0], {
    limits: [{ logRange: 120 }],
    cache: false,
  });
  expect(heightsIn(await rpc('eth_getLogs', range(7, 950)))).toEqual(heights(7, 950));
  await expect.poll(() => known('a')).toContain('caps logRange at 120');
  const before = calls('eth_getLogs').length;
  await rpc('eth_getLogs', range(7, 950));
  expect(calls('eth_getLogs').length - before).toBe(10);
});

test('a part with too many results is split again, in a batch too, under any id', async () => {
  const { ask } = await startEvmPool([0, 0], { limits: [{ logResults: 30 }, { logResults: 60 }] });
  const { json } = await ask('/', { json: [call('eth_getLogs', [range(500, 'latest')], '[é]')] });
  expect(json[0].id).toBe('[é]');
  expect(heightsIn(json[0])).toEqual(heights(500, 1000));
});

test('a cap in words never seen before is got round too', async () => {
  const { rpc, nodes } = await startEvmPool([0], { limits: [{ logRange: 50 }] });
  nodes[0]!.api = (request, node) => {
    const answer = evmApi(request, node);
    return {
      ...answer,
      body: String(answer.body).replace(/query exceeds[^"]*/, 'upgrade, please'),
    };
  };
  expect(heightsIn(await rpc('eth_getLogs', range(1, 900)))).toEqual(heights(1, 900));
});

test('one block that cannot be read fails the whole range, at a bounded cost', async () => {
  const { rpc, stub, calls } = await startEvmPool([0, 0], { height: 20_000 });
  stub('eth_getLogs', ([{ fromBlock, toBlock }]) =>
    fromBlock <= 12_345 && toBlock >= 12_345
      ? error('bad sector')
      : { result: [{ blockNumber: fromBlock }] },
  );
  expect(await rpc('eth_getLogs', range(0, 20_000))).toEqual({
    jsonrpc: '2.0',
    id: 1,
    ...error('bad sector'),
  });
  stub('eth_getLogs', () => error('database closed'));
  const before = calls('eth_getLogs').length;
  expect(await rpc('eth_getLogs', { ...range(0, 20_000), topics: [] })).toHaveProperty('error');
  expect(calls('eth_getLogs').length - before).toBeLessThan(60);
});

test('a range that no node has from its start, or to its end, is an error and not a part', async () => {
  const pruned = { keepsFrom: { logs: 901 } };
  const { rpc } = await startEvmPool([0, 0], { limits: [pruned, pruned] });
  for (const reply of await times(6, () => rpc('eth_getLogs', range(890, 910)))) {
    expect(reply).toHaveProperty('error');
  }
  expect(heightsIn(await rpc('eth_getLogs', range(901, 910)))).toEqual(heights(901, 910));
  expect(await rpc('eth_getLogs', range(996, 1001))).toMatchObject({ error: { code: -32602 } });
});

test('a range that would take too many parts is refused plainly', async () => {
  const nodes = { a: { caps: { logRange: 10 } } };
  const { rpc, seen } = await startEvmPool([0], { nodes, maxLogParts: 50 });
  expect((await rpc('eth_getLogs', range(0, 999))).error.message).toMatch(/over 50 parts/);
  expect(seen).toEqual([]);
});

test('parts from both sides of a reorg are never joined', async () => {
  const pool = await startEvmPool([0], { nodes: { a: { caps: { logRange: 5 } } }, cache: false });
  const node = pool.nodes[0]!;
  let reorg: Promise<void> | undefined;
  node.api = async (request) => {
    if (request.body.includes(`"fromBlock":"${hex(995)}"`)) {
      await (reorg ??= (pool.ledger.rollBack(20), pool.forge(21)));
    }
    return evmApi(request, node);
  };
  expect((await pool.rpc('eth_getLogs', range(970, 999))).error.message).toMatch(/changed branch/);
});

test('some node can always take a part, and nodes without caps never get very many', () => {
  const cap = fc.oneof(fc.constant(Infinity), fc.integer({ min: 1, max: 200_000 }));
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 1e9 }),
      fc.array(cap, { minLength: 1 }),
      (blocks, caps) => {
        const size = Math.min(blocks, partSize(blocks, caps));
        expect(size).toBeLessThanOrEqual(Math.max(...caps));
        if (caps.includes(Infinity)) expect(blocks / size).toBeLessThanOrEqual(128);
      },
    ),
    fuzzing(500),
  );
});
