import { expect, test } from 'vitest';
import { cosmosApi, TENDERMINT } from '../../bench/mock-nodes/cosmos-api.js';
import { examplePool } from '../../bench/mock-nodes/example-pool.js';
import type { MockApi } from '../../bench/mock-nodes/mock-node.js';
import { parseConfig } from '../../src/config/load-config.js';
import { startMockPool } from '../evm/mock-pool.js';
import { configText } from '../support/balancer.js';

const BALANCE = '/cosmos/bank/v1beta1/balances/cosmos1a';
const at = (height: number) => ({ headers: { 'x-cosmos-block-height': `${height}` } });
const twenty = <Result>(action: () => Promise<Result>) =>
  Promise.all(Array.from({ length: 20 }, action));

/** The answers of the HTTP API plugin in Lisk SDK 5. */
const liskApi: MockApi = ({ url, method }, { copy, faults }) => {
  const found = (data: unknown) => ({ body: JSON.stringify({ data, meta: {} }) });
  const { height } = copy;
  if (url === '/api/node/info') {
    const identity = { version: '3.0.0', networkIdentifier: 'ccb837b2' };
    const head = { height, lastBlockID: copy.idOf(height), finalizedHeight: height - 150 };
    return found({ ...identity, ...head, syncing: faults.syncing ?? false });
  }
  const asked = Number(/^\/api\/blocks\?height=(\d+)/.exec(url)?.[1]);
  if (asked <= height) return found([{ header: { id: copy.idOf(asked), height: asked } }]);
  if (method === 'POST') return found({ transactionId: 'ab12' });
  if (url === '/api/transactions/ab12' && height > 1000) return found({ id: 'ab12' });
  return { status: 404, body: '{"errors":[{"message":"not found"}]}' };
};

const startLisk = (lags: number[]) =>
  startMockPool(liskApi, lags, { ...examplePool('lisk.yaml'), nodes: {} });
const startCosmos = (lags: number[]) =>
  startMockPool(cosmosApi, lags, { ...examplePool('cosmos.yaml'), nodes: {} });

test('Lisk: a height that was read is found, and a final block is cached', async () => {
  const { ask, forge, seen } = await startLisk([0, 0, 3]);
  for (const { json } of await twenty(() => ask('/api/node/info'))) {
    expect(json.data.height).toBe(1000);
  }
  expect((await ask('/api/blocks?height=1000')).json.data[0].header.height).toBe(1000);
  expect((await ask('/api/blocks?height=1001')).status).toBe(404);
  await ask('/api/blocks?height=5');
  await forge();
  expect((await ask('/api/blocks?height=1001')).status).toBe(200);
  await ask('/api/blocks?height=5');
  expect(seen.filter(({ url }) => url.endsWith('=5'))).toHaveLength(1);
});

test('Lisk: forging is denied in any spelling, in its own error format', async () => {
  const { ask, seen } = await startLisk([0]);
  for (const path of ['/api/forging', '/API/Forging/', '//api/%66orging/info']) {
    expect(await ask(path, { method: 'PATCH' })).toMatchObject({
      status: 403,
      json: { errors: [{ message: expect.stringMatching(/denied/) }] },
    });
  }
  expect(seen).toEqual([]);
});

test('Lisk: a write is not replayed, and forked and syncing nodes are set aside', async () => {
  const { ask, seen, nodes, stateOf } = await startLisk([0, 0, 0, 0]);
  nodes[2]!.copy.fork(2);
  nodes[3]!.faults = { syncing: true };
  await expect.poll(() => [stateOf('c'), stateOf('d')]).toEqual(['forked', 'syncing']);
  nodes[0]!.faults = nodes[1]!.faults = { answer: 'drop' };
  expect((await ask('/api/transactions', { json: {} })).text).toMatch(/outcome .* is unknown/);
  expect(seen).toHaveLength(1);
});

test('Lisk: a write is followed into a block', async () => {
  const { ask, forge, balancer } = await startLisk([0, 0]);
  await ask('/api/transactions', { json: {} });
  expect(balancer.listWrites()).toMatchObject([{ state: 'pending', transaction: 'ab12' }]);
  await forge();
  await expect.poll(() => balancer.listWrites()).toEqual([]);
});

test('Cosmos: a write is confirmed at its own height, unless it was turned down', async () => {
  const { ask, forge, balancer, nodes } = await startCosmos([0, 0]);
  const send = (code: number, headers = {}) => {
    const body = JSON.stringify({ tx_response: { height: '0', txhash: '1002', code } });
    for (const node of nodes) {
      node.api = (request) => (request.method === 'POST' ? { body } : cosmosApi(request, node));
    }
    return ask('/cosmos/tx/v1beta1/txs', { json: {}, headers });
  };
  await send(13);
  expect(balancer.listWrites()).toEqual([]);
  const confirmed = send(0, { 'x-chainvane-wait': 'confirmed' });
  await expect.poll(() => balancer.listWrites()).toHaveLength(1);
  await forge(3);
  expect(await confirmed).toMatchObject({ status: 200, height: 1002 });
});

test('Cosmos: the height header finds a node with that state', async () => {
  const { ask, nodes } = await startCosmos([0, 3]);
  nodes[0]!.limits = { keepsFrom: { state: 900 } };
  for (const [asked, read] of [
    [0, 1000],
    [999, 999],
    [5, 5],
  ] as const) {
    for (const { json } of await twenty(() => ask(BALANCE, at(asked)))) {
      expect(json.balances[0].amount).toBe(`${read}`);
    }
  }
  expect((await ask(BALANCE, at(2000))).json.message).toMatch(/in the future/);
  for (const { json } of await twenty(() => ask(`${TENDERMINT}/blocks/latest`, at(5)))) {
    expect(json.block.header.height).toBe('1000');
  }
  expect((await ask(`${TENDERMINT}/blocks/1001`)).status).toBe(400);
});

test('Cosmos: state that trails the newest block is not served', async () => {
  const { ask, nodes } = await startCosmos([0, 0]);
  nodes[0]!.api = (request, node) => cosmosApi({ ...request, ...at(999) }, node);
  for (const { json } of await twenty(() => ask(BALANCE))) {
    expect(json.balances[0].amount).toBe('1000');
  }
});

test('Cosmos: a node that has just jumped back does not give the newest block', async () => {
  const { ask, nodes } = await startCosmos([0, 0, 0]);
  nodes[0]!.copy.lag(4);
  // An unknown header is part of the cache's key, so that each read reaches a node.
  const newest = (at: number) =>
    ask(`${TENDERMINT}/blocks/latest`, { headers: { 'x-read': `${at}` } });
  const replies = await Promise.all(Array.from({ length: 20 }, (_, at) => newest(at)));
  expect(replies.map(({ json }) => json.block.header.height)).toEqual(Array(20).fill('1000'));
});

test('Cosmos: HTML and cut-off answers fail over, and valid errors pass', async () => {
  const { ask, nodes, seen } = await startCosmos([0, 0, 0]);
  expect((await ask('/cosmos/nothing')).json.code).toBe(12);
  expect(seen).toHaveLength(3);
  nodes[0]!.faults = { answer: 'html' };
  nodes[1]!.faults = { answer: 'cut-off' };
  for (const { json } of await twenty(() => ask(BALANCE))) expect(json.balances).toHaveLength(1);
  expect((await ask('/cosmos/tx/v1beta1/simulate', { json: {} })).status).toBe(200);
});

test('Cosmos: a read waits while the state trails the newest block on every node', async () => {
  const { ask, nodes, forge } = await startCosmos([0, 0]);
  let isApplied = false;
  for (const node of nodes) {
    node.api = (request) => cosmosApi(isApplied ? request : { ...request, ...at(1000) }, node);
  }
  await forge();
  setTimeout(() => (isApplied = true), 500);
  for (const { json } of await twenty(() => ask(BALANCE)))
    expect(json.balances[0].amount).toBe('1001');
});

test('Cosmos: what a pruned node lacks comes from the archive, and its bounds are learnt', async () => {
  const { ask, nodes, node } = await startCosmos([0, 0, 0]);
  for (const pruned of nodes.slice(1)) {
    pruned.limits = { keepsFrom: { blocks: 800, state: 900 } };
  }
  for (const path of ['/cosmos/tx/v1beta1/txs/5', `${TENDERMINT}/blocks/5`, BALANCE]) {
    for (const { status } of await twenty(() => ask(path, at(5)))) expect(status, path).toBe(200);
  }
  await expect.poll(() => JSON.stringify([node('b'), node('c')])).toMatch(/state from block 900/);
  expect((await ask('/cosmos/tx/v1beta1/txs/5000')).status).toBe(404);
});

test.for([500, 501, 403])(
  "Cosmos: one node's own error %i never reaches a client",
  async (status) => {
    const { ask, nodes } = await startCosmos([0, 0]);
    nodes[0]!.api = (request, node) =>
      request.url === BALANCE ? { status, body: '{"code":13}' } : cosmosApi(request, node);
    for (const answer of await twenty(() => ask(BALANCE))) expect(answer.status).toBe(200);
  },
);

test('Cosmos: a large answer is judged by its head and first bytes', async () => {
  const { ask, nodes } = await startCosmos([0, 0, 0]);
  for (const node of nodes) node.faults = { padsTo: 2e6 };
  nodes[0]!.api = (request, node) => cosmosApi({ ...request, ...at(600) }, node);
  nodes[1]!.api = (request, node) =>
    request.url === BALANCE ? { body: '<html>' } : cosmosApi(request, node);
  for (let round = 0; round < 6; round++) {
    expect((await ask(BALANCE)).json.balances[0].amount).toBe('1000');
  }
});

test('a probe that names a wrong field says which', async () => {
  const { nodes, reload, node } = await startLisk([0]);
  const pool = JSON.parse(JSON.stringify(examplePool('lisk.yaml')).replace('lastBlockID', 'tip'));
  await reload({ pools: { main: { ...pool, nodes: [{ name: 'a', url: nodes[0]!.url }] } } });
  await expect.poll(() => JSON.stringify(node('a'))).toMatch(/probes\.head .* no data\.tip/);
});

test.for([
  [{ probes: undefined }, /probes/],
  [{ heights: [{ match: 'GET /blocks/:id' }] }, /name the height once/],
  [{ heights: [{ match: 'GET /*/:height' }] }, /name the height once/],
  [{ notFound: [{}] }, /give a status/],
] as const)('a mistake in the description is named: %j', ([change, message]) => {
  const nodes = [{ name: 'a', url: 'http://127.0.0.1:1' }];
  const text = configText({ pools: { main: { ...examplePool('lisk.yaml'), nodes, ...change } } });
  expect(() => parseConfig(text, { file: 'test.yaml' })).toThrow(message);
});
