import { expect, test } from 'vitest';
import { blockAt } from '../../bench/mock-nodes/evm-chain.js';
import { ACCOUNT, call, hex, nodesOf, startEvmPool, times } from './mock-pool.js';

const HASH = `0x${'0'.repeat(63)}5`;

test('latest is pinned wherever a method keeps its block', async () => {
  const { rpc, calls, nodes } = await startEvmPool([0]);
  const [head, hash] = [hex(1000), { blockHash: `0x${nodes[0]!.copy.idOf(1000)}` }];
  const cases: [string, unknown[], unknown[]][] = [
    ['eth_getBlockByNumber', ['latest', false], [head, false]],
    ['eth_getBalance', [ACCOUNT], [ACCOUNT, hash]],
    [
      'eth_call',
      [{ data: 'latest' }, { blockNumber: 'latest' }, {}],
      [{ data: 'latest' }, hash, {}],
    ],
    ['eth_getStorageAt', [ACCOUNT, '0x0', null], [ACCOUNT, '0x0', hash]],
    ['eth_feeHistory', ['0x1', 'latest'], ['0x1', head]],
    ['eth_getLogs', [{ fromBlock: '0x3e6' }], [{ fromBlock: '0x3e6', toBlock: head }]],
    ['eth_estimateGas', [{}], [{}]],
    ['eth_getCode', [ACCOUNT, HASH], [ACCOUNT, HASH]],
    ['eth_getProof', [ACCOUNT, [], { blockHash: HASH }], [ACCOUNT, [], { blockHash: HASH }]],
  ];
  for (const [method, params, sent] of cases) {
    await rpc(method, ...params);
    expect(calls(method).map((one) => [one.node, one.params])).toEqual([['a', sent]]);
  }
});

test('latest is pinned by number when some node ignores a hash', async () => {
  const { rpc, calls } = await startEvmPool([0, 0], { limits: [{}, { ignoresHashes: true }] });
  await rpc('eth_getBalance', ACCOUNT, 'latest');
  expect(calls('eth_getBalance')[0].params).toEqual([ACCOUNT, hex(1000)]);
});

test('a recent block goes to a node that has it, and a final one to any', async () => {
  const { rpc, calls } = await startEvmPool([0, 0, 3], { cache: false });
  const recent = await times(20, () => rpc('eth_call', {}, { blockNumber: hex(999) }));
  expect(new Set(recent.map(({ result }) => result))).toEqual(new Set([hex(999)]));
  expect(nodesOf(calls('eth_call'))).not.toContain('c');
  await times(60, () => rpc('eth_getBalance', ACCOUNT, '0x5'));
  expect(nodesOf(calls('eth_getBalance'))).toContain('c');
});

test('safe and finalized follow most nodes, so one that claims more is ignored', async () => {
  const { rpc, nodes, forge } = await startEvmPool();
  const { api } = nodes[0]!;
  nodes[0]!.api = (request, node) =>
    api({ ...request, body: request.body.replace(/finalized|safe/, 'latest') }, node);
  await forge();
  const balanceAt = async (tag: string) => (await rpc('eth_getBalance', ACCOUNT, tag)).result;
  await expect.poll(() => balanceAt('finalized')).toBe(hex(1001 - 64));
  expect(new Set(await times(20, () => balanceAt('safe')))).toEqual(new Set([hex(1001 - 32)]));
});

test('null for an unmined transaction is an answer, asked once and not kept', async () => {
  const { rpc, calls, stub, forge } = await startEvmPool();
  const receipt = () => rpc('eth_getTransactionReceipt', HASH);
  expect(await receipt()).toEqual({ jsonrpc: '2.0', id: 1, result: null });
  expect(calls('eth_getTransactionReceipt')).toHaveLength(1);

  stub('eth_getTransactionReceipt', () => ({ result: { logs: [], blockNumber: '0x5' } }));
  expect((await receipt()).result.blockNumber).toBe('0x5');
  await forge();
  await receipt();
  expect(calls('eth_getTransactionReceipt')).toHaveLength(2);
});

test('a block asked for too early is null, and is found later', async () => {
  const { rpc, forge } = await startEvmPool();
  expect((await rpc('eth_getBlockByNumber', hex(1001), false)).result).toBeNull();
  await forge();
  expect((await rpc('eth_getBlockByNumber', hex(1001), false)).result.number).toBe(hex(1001));
});

test.for([
  [200, { code: 3, message: 'execution reverted', data: '0x08c379a0' }],
  [500, { code: -32000, message: 'execution reverted: missing trie node', data: '0x01' }],
] as const)('a revert with HTTP %i passes through, and is not retried', async ([status, error]) => {
  const { ask, stub, calls } = await startEvmPool();
  stub('eth_call', () => ({ status, error }));
  expect(await ask('/', { json: call('eth_call', [{}]) })).toMatchObject({
    status,
    json: { error },
  });
  expect(calls('eth_call')).toHaveLength(1);
});

test('the cache keeps final blocks, and gives up those that a reorg replaced', async () => {
  const { rpc, ledger, forge, calls } = await startEvmPool();
  const hashAt = async (height: number) =>
    (await rpc('eth_getBlockByNumber', hex(height), false)).result.hash;
  const [, tip] = [await hashAt(5), await hashAt(1000), await hashAt(1000)];
  expect(calls('eth_getBlockByNumber')).toHaveLength(2);
  await forge();
  await hashAt(5);
  expect(calls('eth_getBlockByNumber')).toHaveLength(2);
  await hashAt(1000);
  ledger.rollBack(3);
  await forge(4);
  expect(await hashAt(1000)).not.toBe(tip);
});

test('a syncing node and one on another chain do not serve', async () => {
  const { nodes, stub, stateOf } = await startEvmPool([0, 0, 0], { network: 31337 });
  nodes[1]!.faults = { syncing: true };
  stub('eth_syncing', () => ({ result: { currentBlock: '0x5', highestBlock: '0x5' } }), [
    nodes[0]!,
  ]);
  stub('eth_chainId', () => ({ result: '0x1' }), [nodes[2]!]);
  await nodes[2]!.stop();
  await expect.poll(() => stateOf('c')).toBe('down');
  await nodes[2]!.start();
  const states = () => nodes.map(({ name }) => stateOf(name));
  await expect.poll(states).toEqual(['healthy', 'syncing', 'wrong-network']);
});

test('finality moves on an idle rollup, whose head does not', async () => {
  const { rpc, nodes } = await startEvmPool([0]);
  const finalized = async () => (await rpc('eth_getBalance', ACCOUNT, 'finalized')).result;
  expect(await finalized()).toBe(hex(1000 - 64));
  const { api } = nodes[0]!;
  nodes[0]!.api = (request, node) =>
    api({ ...request, body: request.body.replace(/finalized|safe/, 'latest') }, node);
  await expect.poll(finalized).toBe(hex(1000));
});

test('a block that a reorg dropped is still given to a caller who names its hash', async () => {
  const { rpc, stub, nodes, ledger, forge } = await startEvmPool([0]);
  const dropped = blockAt(nodes[0]!.copy, 1000) as { hash: string };
  const logs = [{ blockHash: dropped.hash, blockNumber: hex(1000) }];
  ledger.rollBack(1);
  await forge(2);
  stub('eth_getBlockByHash', () => ({ result: dropped }));
  stub('eth_getLogs', () => ({ result: logs }));
  expect((await rpc('eth_getBlockByHash', dropped.hash, false)).result).toEqual(dropped);
  expect((await rpc('eth_getLogs', { blockHash: dropped.hash })).result).toEqual(logs);
});

test('a pending transaction is not cached, so its replacement shows at once', async () => {
  const { rpc, stub } = await startEvmPool([0]);
  let result: object | null = { hash: HASH, blockHash: null, blockNumber: null };
  stub('eth_getTransactionByHash', () => ({ result }));
  expect((await rpc('eth_getTransactionByHash', HASH)).result).toEqual(result);
  result = null;
  expect((await rpc('eth_getTransactionByHash', HASH)).result).toBeNull();
});

test('logs from the next block to latest are an empty list', async () => {
  const { rpc } = await startEvmPool([0]);
  expect((await rpc('eth_getLogs', { fromBlock: hex(1001) })).result).toEqual([]);
});

test('a wildcard that makes reads lifts no denial, though a whole name does', async () => {
  const routes = [
    { match: 'eth_*', kind: 'read', cache: true },
    { match: 'debug_*', kind: 'read' },
    { match: 'debug_accountRange', kind: 'read' },
  ];
  const { ask } = await startEvmPool([0], { routes });
  const methods = ['eth_sendTransaction', 'debug_setHead', 'debug_accountRange'];
  const replies = await Promise.all(methods.map((method) => ask('/', { json: call(method) })));
  expect(replies.map(({ status }) => status)).toEqual([403, 403, 200]);
});
