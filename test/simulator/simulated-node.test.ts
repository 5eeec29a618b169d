import { once } from 'node:events';
import { connect } from 'node:net';
import aschJs from 'asch-js';
import io from 'socket.io-client';
import { request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { NodeProcess } from '../../src/simulator/node-process.js';
import { SimulatedNode } from '../../src/simulator/simulated-node.js';
import { ManualClock } from '../support/manual-clock.js';
import { startFleet } from './fleet.js';

const RECORDS = '/api/chains/records';
const get = async (node, path) => (await request(node.url + path, { reset: true })).body.json();
const send = async (node, method, path, body) =>
  (
    await fetch(node.url + path, { method, headers: { magic: MAGIC }, body: JSON.stringify(body) })
  ).json();
const addNote = (node) =>
  send(node, 'PUT', `${RECORDS}/transactions/unsigned`, {
    secret: 'doctor',
    type: 1000,
    args: '["p1","flu"]',
  });

test('ledgers forge on slots, halt, roll back and reset', () => {
  const clock = new ManualClock();
  const chain = new SimulatedChain({ blockTime: 1000 }, clock);
  const { main, records } = new SimulatedNode(chain);
  clock.advance(3500);
  expect([main.height, records.height]).toEqual([103, 63]);
  expect(main.block(103).time).toBe(clock.wall() - 500);

  chain.main.halt();
  clock.advance(2000);
  expect([main.height, records.height]).toEqual([103, 65]);

  const [kept, dropped] = [main.idOf(98), main.idOf(99)];
  chain.main.rollBack(5);
  chain.main.resume();
  clock.advance(1000);
  expect([main.height, main.idOf(98)]).toEqual([99, kept]);
  expect(main.idOf(99)).not.toBe(dropped);

  const genesis = main.idOf(0);
  chain.main.reset();
  expect(main.height).toBe(1);
  expect(main.idOf(0)).not.toBe(genesis);
});

test('a copy drifts behind without falling, and a fork shares only older blocks', () => {
  const chain = new SimulatedChain({ forging: 'manual' });
  const [a, b] = [new SimulatedNode(chain).main, new SimulatedNode(chain).main];
  b.fallBehind(3);
  expect(b.height).toBe(100);
  chain.forge(5);
  expect(b.height).toBe(102);
  b.fork(2);
  expect([100, 101].map((height) => a.idOf(height) === b.idOf(height))).toEqual([true, false]);
  b.heal();
  expect(b.block(b.height)).toEqual(a.block(105));
});

test('transactions signed by asch-js are pending on the forger, then confirmed on all', async () => {
  const { chain, nodes } = await startFleet(2, { forging: 'manual' });
  const [a, b] = nodes;
  const transfer = aschJs.transaction.createTransaction('Abob', 5, '', 'alice');
  const note = aschJs.dapp.createInnerTransaction(
    { fee: '10000000', type: 1000, args: ['p1', 'flu'] },
    'alice',
  );
  await send(a, 'POST', '/peer/transactions', { transaction: transfer });
  await send(a, 'PUT', `${RECORDS}/transactions/signed`, { transaction: note });
  const pending = `/api/transactions/unconfirmed/get?id=${transfer.id}`;
  expect([(await get(a, pending)).success, (await get(b, pending)).success]).toEqual([true, false]);
  expect((await get(a, `${RECORDS}/records/p1`)).entries).toEqual([]);

  chain.forge();
  expect(await get(b, '/api/accounts/getBalance?address=Abob')).toMatchObject({ balance: 5 });
  expect(await get(b, `${RECORDS}/records/p1`)).toMatchObject({
    height: 61,
    entries: [{ note: 'flu' }],
  });
});

test('a node on another network expects another magic', async () => {
  const [node] = (await startFleet(1)).nodes;
  node.main.joinOtherNetwork();
  const answer = await send(node, 'POST', '/peer/transactions', {});
  expect(answer).toMatchObject({ expected: '5f5b3cf5', received: MAGIC });
});

test('a wrong magic makes 1.4 ban, and a port makes 1.3 add a peer', async () => {
  const [node] = (await startFleet(1)).nodes;
  await fetch(`${node.url}/peer/getHeight`, { method: 'POST' });
  expect(node.bans).toEqual(['POST /peer/getHeight']);
  const [old] = (await startFleet(1, {}, { version: '1.3' })).nodes;
  await fetch(`${old.url}/peer/height`, { headers: { magic: MAGIC, version: '1.3.6', port: '1' } });
  expect(old.addedPeers).toEqual(['1']);
});

test('followers poll for side blocks, and lose what the forger dies with', async () => {
  const clock = new ManualClock();
  const { chain, nodes } = await startFleet(3, { blockTime: 1000 }, {}, clock);
  const [a, b] = nodes;
  const heights = () => nodes.map(({ records }) => records.height);
  clock.advance(1200);
  expect(heights()).toEqual([61, 60, 60]);
  clock.advance(400);
  expect(heights()).toEqual([61, 61, 60]);
  clock.advance(600);
  const lost = a.records.idOf(62);
  await a.stop();
  clock.advance(5000);
  expect(heights()).toEqual([62, 61, 61]);

  chain.promote(b);
  clock.advance(1700);
  expect(heights()).toEqual([62, 62, 62]);
  expect([a.records.idOf(62), a.records.idOf(61)]).toEqual([lost, b.records.idOf(61)]);
  expect(b.records.idOf(62)).not.toBe(lost);
});

test('a follower swallows side writes, and transfers while the forger is down', async () => {
  const { chain, nodes } = await startFleet(2, { forging: 'manual' });
  const [a, b] = nodes;
  const transfer = (amount) =>
    send(b, 'PUT', '/api/transactions', { secret: 's', args: [amount, 'Abob'] });
  expect((await addNote(b)).success).toBe(true);
  await transfer(1);
  chain.forge();
  await transfer(2);
  await a.stop();
  expect((await transfer(4)).success).toBe(true);
  await a.start();
  chain.forge(3);
  expect((await get(b, `${RECORDS}/records/p1`)).entries).toEqual([]);
  expect((await get(b, `${RECORDS}/transactions/unconfirmed`)).transactions).toHaveLength(1);
  expect((await get(b, '/api/accounts/getBalance?address=Abob')).balance).toBe(1);
});

test("a follower's side chain crashes with the forger's, until both are restarted", async () => {
  const clock = new ManualClock();
  const [a, b] = (await startFleet(2, { blockTime: 1000 }, {}, clock)).nodes;
  const errorOf = async (node) => (await get(node, `${RECORDS}/blocks/height`)).error;
  const restart = async (node) => void (await node.stop(), await node.start());
  await a.stop();
  clock.advance(2000);
  expect(await errorOf(b)).toBeUndefined();
  await a.start();
  a.faults = { sideChain: 'dead' };
  clock.advance(1000);
  await restart(b);
  expect(await errorOf(b)).toBe('Chain not found');
  a.faults = {};
  expect(await errorOf(b)).toBe('Chain not found');
  await restart(b);
  expect(await errorOf(b)).toBeUndefined();
});

test('a fast clock brings blocks before their slot', () => {
  const clock = new ManualClock();
  const { main } = new SimulatedChain({ blockTime: 1000 }, clock);
  main.forgeEarly(300);
  clock.advance(700);
  expect([main.height, main.timeOf(101) - clock.wall()]).toEqual([101, 300]);
});

test('a slow query reports the height at its start, and reads the state at its end', async () => {
  const host = { work: async () => chain.forge() };
  const { chain, nodes } = await startFleet(1, { forging: 'manual' }, { host });
  const answer = await fetch(`${nodes[0].url}/api/blocks/getHeight`, {
    headers: { 'request-node-status': 'yes', 'x-sim-work': '1' },
  });
  expect(JSON.parse(answer.headers.get('node-status')).blockHeight).toBe(100);
  expect((await answer.json()).height).toBe(101);
});

test.each([
  ['drop', 1],
  ['cut-off', 1],
  ['reset', 0],
  ['html', 0],
] as const)('a write under the fault %s fails, and is applied %i times', async (answer, count) => {
  const [node] = (await startFleet(1)).nodes;
  node.faults = { answer, only: /^PUT/ };
  await expect(addNote(node)).rejects.toThrow();
  expect(node.writes).toHaveLength(count);
  expect((await get(node, '/api/blocks/getHeight')).success).toBe(true);
});

test('large answers are gzipped, and a node comes back on its port', async () => {
  const [node] = (await startFleet(1)).nodes;
  const url = `${node.url}/api/blocks?limit=20`;
  await node.stop();
  await expect(fetch(url)).rejects.toThrow();
  await node.start();
  const answer = await fetch(url);
  expect(answer.headers.get('content-encoding')).toBe('gzip');
  expect((await answer.json()).blocks).toHaveLength(20);
});

test('an idle connection is closed unannounced', async () => {
  const [node] = (await startFleet(1, {}, { idleTimeoutMs: 50 })).nodes;
  const socket = connect(Number(new URL(node.url).port), '127.0.0.1');
  socket.write('GET /api/system HTTP/1.1\r\nhost: node\r\n\r\n');
  const [answer] = await once(socket, 'data');
  expect(String(answer)).toMatch(/connection: keep-alive/i);
  expect(String(answer)).not.toMatch(/timeout=/);
  await once(socket, 'close');
});

test('a socket.io client polls, upgrades and hears events', async () => {
  const [node] = (await startFleet(1)).nodes;
  const client = io(node.url, { reconnection: false });
  onTestFinished(() => void client.close());
  await expect.poll(() => client.connected && client.io.engine.transport.name).toBe('websocket');
  const heard = new Promise((resolve) => client.on('blocks/change', resolve));
  node.socketIo.emit('blocks/change');
  expect(await heard).toEqual({});
});

test('nodes in separate processes agree on blocks and share writes', async () => {
  const { options } = new SimulatedChain({ blockTime: 200 });
  const fleet = await NodeProcess.startFleet(options, [{ name: 'a' }, { name: 'b', queryMs: 2 }]);
  onTestFinished(async () => void (await Promise.all(fleet.map((node) => node.stop()))));
  const [a, b] = fleet;
  await addNote(a);
  await expect.poll(async () => (await get(b, `${RECORDS}/records/p1`)).entries).toHaveLength(1);
  expect(await get(a, '/api/v2/blocks/101')).toEqual(await get(b, '/api/v2/blocks/101'));

  b.send({ type: 'lag', ledger: 'main', blocks: 90 });
  await expect.poll(async () => (await get(b, '/api/v2/blocks/101')).error).toBe('Block not found');
});
