import { expect, test } from 'vitest';
import { transactionAt } from '../../bench/mock-nodes/evm-chain.js';
import { ACCOUNT, error, hex, nodesOf, resultsOf, startEvmPool, times } from './mock-pool.js';

const uncached = { cache: false };

test.for([
  ['expired history', error('gone', 4444)],
  ['a missing header', error('header not found')],
  ['an index that is being built', error('transaction indexing is in progress')],
  ['a timeout', error('request timed out', -32002)],
  ['words never seen before', error('the flux store is wedged', -32603)],
  ['such words under "invalid params"', error('not on this plan', -32602)],
  ['a quota', error('daily request count exceeded', -32005)],
  ['an error under HTTP 503', { status: 503, ...error('Too many', -32017) }],
  ['null for state', { result: null }],
  ['HTML', { raw: { body: '<html>' } }],
  ['a cut-off body', { raw: { body: '{"jsonrpc":"2.0","id":1,"result":{"a":{}}' } }],
] as const)("one node's own error never reaches a client: %s", async ([, said]) => {
  const { rpc, stub, nodes, calls } = await startEvmPool([0, 0]);
  stub('eth_call', () => said, [nodes[0]!]);
  const replies = await times(20, (data) => rpc('eth_call', { data }));
  for (let data = 20; data < 60; data++) replies.push(await rpc('eth_call', { data }));
  expect(resultsOf(replies)).toEqual([hex(1000)]);
  expect(nodesOf(calls('eth_call'))).toEqual(['a', 'b']);
});

test("a caller's error is asked once, and an unknown one until a second node gives it", async () => {
  const { rpc, stub, calls } = await startEvmPool([0, 0, 0, 0]);
  stub('eth_getCode', () => error('invalid argument 0: hex string has length 3', -32602));
  stub('eth_call', () => error('the flux store is wedged'));
  expect((await rpc('eth_getCode', '0x123')).error.code).toBe(-32602);
  expect((await rpc('eth_call', {})).error.message).toBe('the flux store is wedged');
  expect([calls('eth_getCode').length, calls('eth_call').length]).toEqual([1, 2]);
});

test.for([
  error('project ID request rate exceeded', -32005),
  error('old data not available due to pruning'),
  error('the method does not exist', -32601),
])("when every node fails, the client gets a node's own error: $error.message", async (said) => {
  const { rpc, stub } = await startEvmPool([0, 0]);
  stub('eth_getCode', () => said);
  for (let round = 0; round < 3; round++) {
    expect(await rpc('eth_getCode', ACCOUNT, '0x5')).toMatchObject(said);
  }
});

test('a method that one node lacks is answered by another, and is learnt', async () => {
  const { rpc, known, calls } = await startEvmPool([0, 0], { limits: [{ lacks: /debug_/ }] });
  const trace = () => times(20, () => rpc('debug_traceBlockByNumber', '0x5'));
  expect(resultsOf(await trace())).toEqual(['0x5']);
  await expect.poll(() => known('a')).toContain('lacks debug_traceBlockByNumber');
  const before = calls('debug_traceBlockByNumber').length;
  await trace();
  expect(nodesOf(calls('debug_traceBlockByNumber').slice(before))).toEqual(['b']);
});

test('a pruning bound is found by a probe, and a node is asked even when all are ruled out', async () => {
  const limits = [{ keepsFrom: { state: 900 } }];
  const { rpc, nodes, calls, known } = await startEvmPool([0, 0], { ...uncached, limits });
  const old = () => times(30, () => rpc('eth_getBalance', ACCOUNT, '0x5'));
  expect(resultsOf(await old())).toEqual(['0x5']);
  await expect.poll(() => known('a')).toContain('keeps state from block 900');
  const before = calls('eth_getBalance').length;
  await old();
  expect(nodesOf(calls('eth_getBalance').slice(before))).toEqual(['b']);

  nodes[1]!.limits = limits[0]!;
  await old();
  await expect.poll(() => known('b')).toContain('keeps state from block 900');
  expect((await rpc('eth_getBalance', ACCOUNT, '0x6')).error.message).toMatch(/missing trie node/);
});

test('a hole in an archive, or its lack of old proofs, fails only that call', async () => {
  const { rpc, stub, known } = await startEvmPool([0], { limits: [{ holes: [500] }] });
  stub('eth_getProof', () => error('historical state 0xab is not available'));
  expect(await rpc('debug_traceBlockByNumber', hex(500))).toHaveProperty('error');
  expect(await rpc('eth_getProof', ACCOUNT, [], hex(700))).toHaveProperty('error');
  await expect.poll(() => known('a')).toContain('keeps all state');
  for (const at of [1, 499, 700]) {
    expect((await rpc('eth_getBalance', ACCOUNT, hex(at))).result).toBe(hex(at));
  }
});

test.for([
  ['no settings', {}],
  ['keeps', { a: { keeps: { logs: 100 } }, b: { keeps: { logs: 100 } } }],
] as const)(
  'what two pruned nodes leave out comes from the archive, with %s',
  async ([, nodes]) => {
    const pruned = { keepsFrom: { blocks: 901, logs: 901, transactions: 901 } };
    const pool = await startEvmPool([0, 0, 0], { ...uncached, limits: [pruned, pruned], nodes });
    const hash = `0x${pool.nodes[0]!.copy.idOf(5)}`;
    const asked: [string, ...unknown[]][] = [
      ['eth_getTransactionReceipt', transactionAt(5)],
      ['eth_getTransactionByHash', transactionAt(5)],
      ['eth_getBlockByHash', hash, false],
      ['eth_getBlockByNumber', '0x5', false],
      ['eth_getBlockReceipts', hash],
      ['eth_getLogs', { blockHash: hash }],
      ['eth_getLogs', { fromBlock: '0x5', toBlock: '0x5' }],
      ['eth_getLogs', { fromBlock: '0x5', toBlock: hex(950) }],
    ];
    for (const [method, ...params] of asked) {
      for (const { result } of await times(12, () => pool.rpc(method, ...params))) {
        const [first] = [result].flat();
        expect(first?.blockNumber ?? first?.number, method).toBe('0x5');
      }
    }
  },
);

test('earliest is the first block that any node has', async () => {
  const limits = [{ keepsFrom: { blocks: 2000, logs: 2000 } }];
  const nodes = { a: { keeps: { blocks: 101, logs: 101 } } };
  const { rpc } = await startEvmPool([0], { height: 2100, limits, nodes });
  expect((await rpc('eth_getBlockByNumber', 'earliest', false)).result.number).toBe(hex(2000));
  expect((await rpc('eth_getLogs', { fromBlock: 'earliest' })).result).toHaveLength(202);

  const mixed = await startEvmPool([0, 0], { height: 2100, limits });
  for (const { result } of await times(10, () =>
    mixed.rpc('eth_getBlockByNumber', 'earliest', false),
  )) {
    expect(result.number).toBe('0x0');
  }
});

test('proofs at latest work on a node that proves only its head, as it moves on', async () => {
  const { rpc, ledger } = await startEvmPool([0], {
    ...uncached,
    limits: [{ provesOnlyHead: true }],
  });
  for (let block = 0; block < 10; block++) {
    ledger.forge();
    expect((await rpc('eth_getProof', ACCOUNT, [], 'latest')).result).toBe(hex(ledger.height));
  }
});

test.for([error('txpool is full'), error('over quota', -32007), error('disk is wedged')])(
  'sends move on from a node that says $error.message',
  async (said) => {
    const { rpc, stub, nodes, calls } = await startEvmPool([0, 0]);
    await rpc('eth_sendRawTransaction', '0x01');
    const sender = nodes.filter(({ name }) => name === calls('eth_sendRawTransaction')[0].node);
    stub('eth_sendRawTransaction', () => said, sender);
    for (let nonce = 16; nonce < 26; nonce++) {
      expect((await rpc('eth_sendRawTransaction', hex(nonce))).result).toMatch(/^0x\w{64}$/);
    }
    expect(calls('eth_sendRawTransaction')).toHaveLength(12);
  },
);

test('a fleet of four unequal nodes answers whatever one of them can, with no settings', async () => {
  const limits = [
    { keepsFrom: { state: 900, blocks: 700, logs: 700, transactions: 700 } },
    { holes: [40, 41, 300], lacks: /Proof/, logResults: 300 },
    { lacks: /debug_/, keepsFrom: { state: 200, logs: 600 } },
    { logRange: 100, batch: 5, keepsFrom: { state: 41 }, lacks: /Receipt/ },
  ];
  const { rpc } = await startEvmPool([0, 0, 0, 0], { ...uncached, limits });
  for (const height of [1, 41, 150, 300, 650, 699, 899, 1000]) {
    const at = hex(height);
    await times(4, async () => {
      expect((await rpc('eth_getBalance', ACCOUNT, at)).result).toBe(at);
      expect((await rpc('debug_traceBlockByNumber', at)).result).toBe(at);
      if (height > 40) expect((await rpc('eth_getProof', ACCOUNT, [], at)).result).toBe(at);
      const receipt = await rpc('eth_getTransactionReceipt', transactionAt(height));
      expect(receipt.result.blockNumber).toBe(at);
      const logs = await rpc('eth_getLogs', { fromBlock: at });
      expect(logs.result?.length ?? logs.error).toBe(2 * (1001 - height));
    });
  }
  expect((await rpc('eth_getBalance', ACCOUNT, hex(40))).error.message).toMatch(/missing trie/);
});
