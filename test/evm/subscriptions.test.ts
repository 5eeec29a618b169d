import { once } from 'node:events';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { evmApi } from '../../bench/mock-nodes/evm-api.js';
import { EMITTERS } from '../../bench/mock-nodes/evm-chain.js';
import { jsonAnswer } from '../../src/chains/answer.js';
import { BlockFollower } from '../../src/chains/evm/subscriptions/block-follower.js';
import { ManualClock } from '../support/manual-clock.js';
import { call, connect, error, hex, startEvmPool } from './mock-pool.js';

const range = (from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, index) => hex(from + index));

test('subscribers keep their ids, with no gap or duplicate, as nodes die and go silent', async () => {
  const { url, nodes, forge } = await startEvmPool([0, 0, 0], { timeouts: { probe: '1s' } });
  const client = await connect(url);
  const heads = await client.subscribe('newHeads');
  const logs = await client.subscribe('logs', { address: EMITTERS[1].replace(/b/g, 'B') });
  await forge(2);
  await Promise.all([nodes[0]!.stop(), forge(3)]);
  nodes[1]!.faults = { hangs: true };
  await forge(4);
  await expect.poll(() => heads.results().map((head) => head.number)).toEqual(range(1001, 1009));
  await expect.poll(() => logs.results().map((log) => log.blockNumber)).toEqual(range(1001, 1009));
  expect(heads.results()[0]).not.toHaveProperty('transactions');
});

test('blocks that came while no node could answer are all delivered', async () => {
  const { url, nodes, forge } = await startEvmPool([0]);
  const heads = await (await connect(url)).subscribe('newHeads');
  nodes[0]!.faults = { answer: 'html' };
  await forge(3);
  nodes[0]!.faults = {};
  await expect.poll(() => heads.results().map((head) => head.number)).toEqual(range(1001, 1003));
});

test('a logs subscription keeps up with blocks that come faster than a round trip', async () => {
  const { url, nodes, ledger } = await startEvmPool([0]);
  const logs = await (await connect(url)).subscribe('logs', { address: EMITTERS[0] });
  const node = nodes[0]!;
  const reading = { now: 0, most: 0 };
  node.api = async (request) => {
    const isLogs = Number(request.body.includes('eth_getLogs'));
    reading.most = Math.max(reading.most, (reading.now += isLogs));
    await sleep(150);
    reading.now -= isLogs;
    return evmApi(request, node);
  };
  ledger.forge(100);
  await expect.poll(() => logs.results().map((log) => log.blockNumber)).toEqual(range(1001, 1100));
  expect(reading.most).toBeGreaterThan(4);
});

test.for([
  ["the block's receipts", undefined],
  ['each receipt', /BlockReceipts/],
  ["the subscriber's own filter", /Receipt/],
] as const)("logs that pass the node's cap are delivered from %s", async ([, lacks]) => {
  const { url, forge } = await startEvmPool([0], { limits: [{ logResults: 1, lacks }] });
  const logs = await (await connect(url)).subscribe('logs', { address: EMITTERS[1] });
  await forge(3);
  await expect.poll(() => logs.results().map((log) => log.blockNumber)).toEqual(range(1001, 1003));
});

test('a subscription whose logs no node will give ends with an error, and others go on', async () => {
  const { url, forge } = await startEvmPool([0], { limits: [{ logResults: 1, lacks: /Receipt/ }] });
  const [greedy, modest] = [await connect(url), await connect(url)];
  await greedy.subscribe('logs');
  const logs = await modest.subscribe('logs', { address: EMITTERS[0] });
  const closed = once(greedy.socket, 'close');
  await forge(2);
  expect((await closed).map(String)).toEqual(['1011', expect.stringContaining('block 1001')]);
  await expect.poll(() => logs.results().map((log) => log.blockNumber)).toEqual(range(1001, 1002));
});

test('a block that stays unreadable ends the walk, and does not stall it', async () => {
  const clock = new ManualClock();
  let [served, wake, failure] = [{ height: 1, id: 'a' }, () => {}, ''];
  const feed = {
    served: () => served,
    onServed: (listener: () => void) => ((wake = listener), () => {}),
    ask: async () => jsonAnswer(200, { id: 1, result: null }),
    holders: () => [],
    finality: () => ({}),
  };
  new BlockFollower(feed, clock, 10, {
    read: () => '',
    added() {},
    failed: (reason) => (failure = reason),
  });
  served = { height: 2, id: 'b' };
  wake();
  for (; !failure && clock.now() < 60_000; clock.advance(250)) await setImmediate();
  expect([failure, clock.now()]).toEqual(['No node would give block 2', 30_250]);
});

test('a reorg removes logs for those who saw them, and announces the new branch', async () => {
  const { url, ledger, forge } = await startEvmPool([0]);
  const client = await connect(url);
  const heads = await client.subscribe('newHeads');
  const early = await client.subscribe('logs', { address: [EMITTERS[0]] });
  const story = (logs: typeof early) => () =>
    logs.results().map((log) => `${log.removed ? '-' : '+'}${log.blockNumber - 1000}`);
  await forge(3);
  await expect.poll(story(early)).toEqual(['+1', '+2', '+3']);
  await expect.poll(heads.results).toHaveLength(3);
  const late = await client.subscribe('logs', { address: EMITTERS[0], topics: [null] });
  ledger.rollBack(2);
  await forge(3);

  await expect.poll(story(early)).toEqual(['+1', '+2', '+3', '-3', '-2', '+2', '+3', '+4']);
  await expect.poll(story(late)).toEqual(['+2', '+3', '+4']);
  await expect
    .poll(() => heads.results().map((head) => head.number - 1000))
    .toEqual([1, 2, 3, 2, 3, 4]);
  expect(early.results()[3].blockHash).toBe(early.results()[2].blockHash);
  expect(heads.results()[3].parentHash).toBe(heads.results()[0].hash);
});

test('a reorg from before the first subscription closes the socket, and leaves no gap', async () => {
  const { url, ledger, forge } = await startEvmPool([0]);
  const client = await connect(url);
  const heads = await client.subscribe('newHeads');
  ledger.rollBack(1);
  await forge(2);
  await expect.poll(() => heads.results().map((head) => head.number)).toEqual(range(1000, 1001));
  const closed = once(client.socket, 'close');
  ledger.rollBack(5);
  await forge(6);
  expect((await closed).map(String)).toEqual(['1011', expect.stringContaining('reorg')]);
});

test('logs that a node has not indexed yet are read from the receipts', async () => {
  const { url, stub, forge } = await startEvmPool([0]);
  stub('eth_getLogs', () => ({ result: [] }));
  const logs = await (await connect(url)).subscribe('logs', { address: EMITTERS[0] });
  await forge(2);
  await expect.poll(() => logs.results().map((log) => log.blockNumber)).toEqual(range(1001, 1002));
});

test('a pending filter outlives a rate limit, and so loses nothing', async () => {
  const { url, stub } = await startEvmPool([0]);
  let made = 0;
  const said = [error('rate limit exceeded'), { result: ['0x01'] }];
  stub('eth_newPendingTransactionFilter', () => ({ result: hex(++made) }));
  stub('eth_getFilterChanges', ([id]) => (id === '0x1' && said.shift()) || { result: [] });
  const pending = await (await connect(url)).subscribe('newPendingTransactions');
  await expect.poll(pending.results).toEqual(['0x01']);
});

test('subscribers share one fetch, whatever the rules for clients, until the last one leaves', async () => {
  const routes = [{ match: 'eth_getLogs', kind: 'deny' }];
  const { url, forge, calls, nodes } = await startEvmPool([0], { routes, cache: false });
  const [first, second] = [await connect(url), await connect(url)];
  const topic = `0x${nodes[0]!.copy.idOf(1002)}`;
  const all = await first.subscribe('logs');
  const some = await second.subscribe('logs', { topics: [[topic]] });
  await forge(2);
  await expect.poll(() => [all.results().length, some.results().length]).toEqual([4, 2]);
  expect(calls('eth_getLogs')).toHaveLength(2);

  expect((await second.rpc('eth_unsubscribe', all.id)).result).toBe(false);
  await once(second.socket.close() ?? second.socket, 'close');
  expect((await first.rpc('eth_unsubscribe', all.id)).result).toBe(true);
  const heads = await first.subscribe('newHeads');
  await forge(2);
  await expect.poll(heads.results).toHaveLength(2);
  expect(calls('eth_getLogs')).toHaveLength(2);
});

test('each pending transaction is announced once, whichever nodes have it', async () => {
  const { url, nodes, stub } = await startEvmPool([0, 0]);
  const pools: Record<string, string[]> = { a: [], b: [] };
  stub('eth_newPendingTransactionFilter', () => ({ result: '0x1' }));
  stub('eth_getFilterChanges', (_, { name }) => ({ result: pools[name]!.splice(0) }));
  const pending = await (await connect(url)).subscribe('newPendingTransactions');
  pools.a!.push('0x01', '0x02');
  await expect.poll(pending.results).toEqual(['0x01', '0x02']);
  await nodes[0]!.stop();
  pools.b!.push('0x02', '0x03');
  await expect.poll(pending.results).toEqual(['0x01', '0x02', '0x03']);
});

test('a subscriber that stops reading is cut off, and the others miss nothing', async () => {
  const { url, stub, forge } = await startEvmPool([0], { maxBacklog: '2MB' });
  stub('eth_getLogs', () => ({ result: [{ topics: [], data: 'f'.repeat(1e6) }] }));
  const [slow, quick] = [await connect(url), await connect(url)];
  const [missed, logs] = [await slow.subscribe('logs'), await quick.subscribe('logs')];
  slow.socket.pause();
  for (let count = 2; count <= 24; count += 2) {
    await forge(2);
    await expect.poll(() => logs.results().length).toBe(count);
  }
  slow.socket.resume();
  await once(slow.socket, 'close');
  expect(missed.results().length).toBeLessThan(24);
});

test('a socket takes calls, batches and floods, under the same rules', async () => {
  const { url, rpc } = await startEvmPool([0, 3], { maxSubscriptions: 1 });
  const client = await connect(url);
  const codeOf = async (method: string, ...params: unknown[]) =>
    (await client.rpc(method, ...params)).error?.code;
  expect(await codeOf('evm_mine')).toBe(-32601);
  expect(await codeOf('eth_subscribe', 'syncing')).toBe(-32602);
  expect(await codeOf('eth_subscribe', 'logs', { address: 'nonsense' })).toBe(-32602);
  expect(await codeOf('eth_subscribe', 'newPendingTransactions')).toBe(-32002);
  expect(await codeOf('eth_subscribe', 'newHeads')).toBeUndefined();
  expect(await codeOf('eth_subscribe', 'newHeads')).toBe(-32005);
  expect((await rpc('eth_subscribe', 'newHeads')).error.message).toMatch(/over WebSocket/);

  client.messages.length = 0;
  client.socket.send('{');
  client.socket.send(JSON.stringify([call('eth_chainId')]));
  for (let id = 0; id < 300; id++)
    client.socket.send(JSON.stringify(call('eth_call', [{ id }], id)));
  await expect.poll(() => client.messages.length).toBe(302);
  expect(client.messages.filter(({ result }) => result === hex(1000))).toHaveLength(300);
  expect(client.messages.find(Array.isArray)).toMatchObject([{ result: '0x7a69' }]);
});

test('a rule can deny subscriptions', async () => {
  const { url } = await startEvmPool([0], { routes: [{ match: 'eth_subscribe', kind: 'deny' }] });
  const { error } = await (await connect(url)).rpc('eth_subscribe', 'newHeads');
  expect(error.message).toMatch(/denied/);
});
