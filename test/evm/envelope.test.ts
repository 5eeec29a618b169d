import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { call, hex, startEvmPool } from './mock-pool.js';

const IDS = ['"a"', '""', '"é\\u00e9\\""', 'null', '0', '-1', '1.50', '1e400', '9007199254740993'];
const withId = (id: string, method = 'eth_gasPrice') =>
  `{"jsonrpc":"2.0","id":${id},"method":"${method}"}`;

test('ids are echoed as written, from a node, the cache, a batch or a refusal', async () => {
  for (const cache of [true, false]) {
    const { post } = await startEvmPool([0], { cache });
    const expected = IDS.map((id) => `{"jsonrpc":"2.0","id":${id},"result":"0x3e8"}`);
    for (const [index, id] of IDS.entries()) {
      expect((await post(withId(id))).text).toBe(expected[index]);
      expect((await post(withId(id, 'admin_peers'))).text).toContain(`"id":${id},"error"`);
    }
    expect((await post(`[${IDS.map((id) => withId(id))}]`)).text).toBe(`[${expected}]`);
  }
});

test('an absent id is a notification: it runs, and nothing comes back', async () => {
  const { post, calls } = await startEvmPool([0]);
  const notification = '{"jsonrpc":"2.0","method":"eth_gasPrice"}';
  expect(await post(notification)).toMatchObject({ status: 204, text: '' });
  expect(await post(`[${notification}]`)).toMatchObject({ status: 204, text: '' });
  expect((await post(`[${notification},${withId('7')}]`)).json).toMatchObject([{ id: 7 }]);
  expect(calls('eth_gasPrice')).toHaveLength(4);
});

test('identical calls are merged, then cached, and each caller gets its own id', async () => {
  const { ask, stub, calls } = await startEvmPool();
  stub('eth_call', () => sleep(200, { result: { id: 'inner' } }));
  const ids = [1, 'two', null, 4];
  const send = async (id: unknown) => (await ask('/', { json: call('eth_call', [{}], id) })).json;
  const expected = ids.map((id) => ({ jsonrpc: '2.0', id, result: { id: 'inner' } }));
  expect(await Promise.all(ids.map(send))).toEqual(expected);
  expect(await Promise.all(ids.map(send))).toEqual(expected);
  expect(calls('eth_call')).toHaveLength(1);
});

test('results keep their bytes, small or streamed', async () => {
  const { ask, stub } = await startEvmPool([0]);
  for (const padding of ['', 'x'.repeat(3e6)]) {
    const body = `{ "result" : [1.0, 12345678901234567890123, "é\\u0041${padding}"], "id" : 5 }`;
    stub('trace_block', () => ({ raw: { body } }));
    const asked = call('trace_block', ['latest'], 5);
    expect((await ask('/', { json: asked })).text === body).toBe(true);
    expect((await ask('/', { json: [asked] })).text === `[${body}]`).toBe(true);
    const { text } = await ask('/', { json: { ...asked, id: null } });
    expect(text === body.replace('"id" : 5', '"id" : null')).toBe(true);
  }
});

test('batches keep their order and their shape, within a limit', async () => {
  const { ask, stub } = await startEvmPool([0, 0], { maxBatch: 4 });
  stub('eth_call', () => sleep(150, { result: 'slow' }));
  const batch = [call('eth_chainId', [], 1), call('eth_call', [{}], 1), 3, call('evm_mine', [], 4)];
  expect((await ask('/', { json: batch })).json).toMatchObject([
    { id: 1, result: '0x7a69' },
    { id: 1, result: 'slow' },
    { id: null, error: { code: -32600 } },
    { id: 4, error: { code: -32601 } },
  ]);
  expect((await ask('/', { json: [call('eth_blockNumber')] })).json).toMatchObject([
    { result: hex(1000) },
  ]);
  expect((await ask('/', { json: [] })).json).toMatchObject({ id: null, error: { code: -32600 } });
  expect((await ask('/', { json: [...batch, 5] })).json.error.message).toMatch(/at most 4 calls/);
});

test('bad requests get an error that names the cause, and reach no node', async () => {
  const { ask, post, seen } = await startEvmPool([0]);
  const logs = (filter: string) => `{"id":1,"method":"eth_getLogs","params":[{${filter}}]}`;
  const cases: [string, number][] = [
    ['', -32700],
    ['{"id":1,"method":"eth_chainId"}{"id":1,"method":"evm_mine"}', -32700],
    ['{"id":{},"method":"eth_chainId"}', -32600],
    ['{"id":1,"method":"eth_chainId","params":1}', -32600],
    [`{"id":1,"method":"eth_call","params":${'['.repeat(1e5)}${']'.repeat(1e5)}}`, -32600],
    ['{"id":1,"method":"evm_mine","method":"eth_chainId"}', -32600],
    ['{"id":1,"method":"eth_chainId","\\u006dethod":"evm_mine"}', -32600],
    ['{"id":1,"method":"eth_chainId","METHOD":"evm_mine"}', -32600],
    ['{"id":1,"method":"eth_call","params":[],"paramſ":[{}]}', -32600],
    ['{"id":1,"method":" evm_mine"}', -32600],
    ['{"id":1,"method":"EVM_Mine"}', -32601],
    ['{"id":1,"method":"\\u0065vm_mine"}', -32601],
    [logs('"toBlock":"0x1","toBlock":"latest"'), -32602],
    [logs('"fromBlock":"0x1","toBlock":"0x1","TOBLOCK":"latest"'), -32602],
    ['{"id":1,"method":"eth_call","params":[{},{"blockNumber":"0x1","blocKHash":"0x"}]}', -32602],
    ['{"id":1,"method":"eth_call","params":{"block":"0x1"}}', -32602],
  ];
  for (const [body, code] of cases) {
    expect((await post(body)).json.error.code, body.slice(0, 80)).toBe(code);
  }
  expect((await ask('/')).status).toBe(405);
  expect((await ask('/graphql', { json: call('eth_chainId') })).status).toBe(404);
  expect((await ask('/', { method: 'POST', body: withId('1') })).status).toBe(415);
  expect(seen).toEqual([]);
});

test('methods that control a node or use its keys are denied unless a rule allows them', async () => {
  const routes = [
    { match: 'anvil_mine', kind: 'write' },
    { match: 'trace_*', kind: 'deny' },
  ];
  const { ask, rpc, seen } = await startEvmPool([0], { routes });
  const denied = `admin_addPeer personal_unlockAccount miner_stop engine_getPayloadV3 anvil_reset
    evm_mine hardhat_setBalance debug_setHead debug_writeMemProfile eth_sendTransaction eth_sign
    eth_signTransaction eth_signTypedData_v4 eth_sendUnsignedTransaction eth_resend clique_propose
    txpool_clear trace_block`;
  for (const method of denied.split(/\s+/)) {
    expect((await ask('/', { json: call(method) })).status, method).toBe(403);
  }
  expect(seen).toEqual([]);
  for (const method of ['anvil_mine', 'debug_traceTransaction', 'bor_getAuthor']) await rpc(method);
  expect(seen).toHaveLength(3);
});

test('reads with alarming names are served, and a denial names its method', async () => {
  const { rpc, stub } = await startEvmPool([0, 0, 0]);
  for (const method of [
    'debug_traceBlock',
    'debug_traceCallMany',
    'eth_baseFee',
    'hardhat_metadata',
  ]) {
    let asked = 0;
    // Only a read is asked again after its answer was lost.
    stub(method, () => (asked++ === 0 ? { raw: { body: '<html>' } } : { result: method }));
    expect((await rpc(method)).result).toBe(method);
  }
  expect((await rpc('reth_jit', 'enable')).error.message).toBe(
    'reth_jit is denied by the balancer',
  );
});

test('credentials in a node URL stay out of status and errors', async () => {
  const { nodes, reload, status, ask, stateOf, balancer } = await startEvmPool([0]);
  const url = `${nodes[0]!.url.replace('//', '//user:hunter2@')}/v3/hunter2?key=hunter2`;
  await reload({ pools: { main: { chain: 'evm', blockTime: '1s', nodes: [{ name: 'a', url }] } } });
  await expect.poll(() => stateOf('a')).toBe('healthy');
  await nodes[0]!.stop();
  await expect.poll(() => stateOf('a')).toBe('down');
  const { json } = await ask('/', { json: call('eth_call', [{}], 9) });
  expect(json).toMatchObject({ id: 9, error: { code: -32002 } });
  expect(JSON.stringify([json, status(), balancer.store.recentEvents(99)])).not.toMatch(/hunter2/);
});
