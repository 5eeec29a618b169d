import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { drain, undrain } from '../../balancer/admin/operations.js';
import { BALANCE } from '../support/asch-pool.js';
import { startServe } from '../support/served.js';
import { SIDE, startLivePool, startPool } from './live-pool.js';

const numbers = (length: number) => Array.from({ length }, (_, index) => index + 1);
const promoteB = ([a, b, c]) => {
  b.chain.promote(b);
  for (const node of [a, c]) node.heal();
};

test('with no writers set, every record confirms, wherever the forger is listed', async () => {
  const { addNote, addSignedNote, notes, writes } = await startLivePool({ before: promoteB });
  const sent = numbers(12).map((number) => `note ${number}`);
  const replies = await Promise.all(
    sent.map((note, at) => (at % 2 ? addNote : addSignedNote)(note)),
  );
  expect(replies.map(({ json }) => json.success)).toEqual(Array(12).fill(true));
  await expect.poll(notes).toEqual(sent.sort());
  await expect.poll(writes).toEqual([]);
});

test('transfers across a restart of the forger all confirm', async () => {
  const { a, b, c, ask, chain, transfer, stateOf, writes } = await startPool();
  const replies = await Promise.all(numbers(7).map((amount) => transfer(amount)));
  await a.stop();
  await expect.poll(() => stateOf('a')).toBe('down');
  const during = numbers(7).map((amount) => transfer(100 * amount));
  await a.start();
  replies.push(...(await Promise.all(during)));
  expect(replies.map(({ json }) => json.success)).toEqual(Array(14).fill(true));

  const balance = async () => (chain.forge(), (await ask(BALANCE)).json.balance);
  await expect.poll(balance, { interval: 400, timeout: 40_000 }).toBe(28 + 2800);
  expect([...b.main.swallowed, ...c.main.swallowed]).toEqual([]);
  await expect.poll(writes).toEqual([]);
});

test('a balancer that starts while the forger is down gives no follower a write', async () => {
  const { a, b, c, ask, transfer } = await startPool({
    chain: { blockTime: 5000 },
    before: ([forger]) => forger!.stop(),
  });
  const json = { secret: 's', amount: 1, recipientId: 'A1', type: 1, args: [1, 'A1'] };
  const replies = Promise.all([transfer(1), ask('/api/transactions', { method: 'PUT', json })]);
  await ask(BALANCE);
  await a.start();
  expect((await replies).map((reply) => reply.json.success)).toEqual([true, true]);
  expect([a.writes.length, b.writes.length, c.writes.length]).toEqual([2, 0, 0]);
});

test('a batch, which no node passes on, is refused by a pool of followers', async () => {
  const { b, c, ask, reload, settings } = await startLivePool();
  const nodes = [b, c].map(({ name, url }) => ({ name, url }));
  await reload({ pools: { main: { ...settings.pools.main, nodes } } });
  const reply = await ask('/api/transactions/batch', { method: 'PUT', json: { transactions: [] } });
  expect([reply.status, reply.json.error]).toEqual([503, expect.stringMatching(/known to forge/)]);
});

test("a record that died in the forger's pool is reported, and is not signed again", async () => {
  const { a, chain, addNote, writes, eventKinds } = await startPool();
  const { transactionId } = (await addNote('flu')).json;
  await a.stop();
  await a.start();
  await expect
    .poll(() => (chain.forge(), writes()), { interval: 400, timeout: 40_000 })
    .toMatchObject([{ state: 'lost', transaction: transactionId }]);
  expect(eventKinds()).toContain('write-lost');
  expect(a.writes).toHaveLength(1);
});

test('a record in a block that only the forger holds is never shown, and outlives a promotion', async () => {
  const { a, b, c, chain, addNote, addSignedNote, notes, writes, stateOf, node } = await startPool({
    chain: { blockTime: 2000 },
  });
  for (const follower of [b, c]) follower.records.freeze();
  const { transactionId } = (await addNote('node-signed')).json;
  await addSignedNote('signed');
  chain.records.forge();
  await expect.poll(() => node('a').ledgers.records?.height, { interval: 5 }).toBe(61);
  expect(await notes()).toEqual([]);

  await Promise.all([a.stop(), b.stop()]);
  await expect.poll(() => stateOf('b', 'records')).toBe('down');
  chain.promote(b);
  c.heal();
  await b.start();
  const forgeAndRead = () => (chain.forge(), notes());
  await expect.poll(forgeAndRead, { interval: 500, timeout: 50_000 }).toEqual(['signed']);
  await expect
    .poll(() => (chain.forge(), writes()), { interval: 500, timeout: 50_000 })
    .toMatchObject([{ state: 'lost', transaction: transactionId }]);
}, 120_000);

test('a record that dies with its forger while the balancer is dead too is reported', async () => {
  const { a, chain, settings, close } = await startPool();
  await close();
  const first = await startServe({ ...settings, dataDir: 'data' });
  await first.ready();
  const reply = await fetch(`${first.url}${SIDE}/transactions/unsigned`, {
    method: 'PUT',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ secret: 'doctor', type: 1000, args: ['patient-1', 'influenza'] }),
  });
  first.child.kill('SIGKILL');
  const { transactionId } = await reply.json();
  await Promise.all([first.exited, a.stop()]);
  await a.start();

  const second = await startServe({ ...settings, dataDir: 'data' }, first.dir);
  const listed = async () => (chain.forge(), (await second.run('writes')).stdout);
  await expect
    .poll(listed, { interval: 400, timeout: 50_000 })
    .toMatch(new RegExp(`lost +main +records +${transactionId}`));
  const journal = readFileSync(join(first.dir, 'data', 'writes.jsonl'), 'utf8');
  expect(journal).not.toMatch(/doctor|patient|influenza/);
}, 120_000);

test('a reorg lists the writes that it dropped', async () => {
  const { chain, addNote, notes, writes, events } = await startPool();
  const { transactionId } = (await addNote('flu')).json;
  chain.forge();
  await expect.poll(notes).toEqual(['flu']);
  await expect.poll(writes).toEqual([]);
  chain.records.rollBack(1);
  await expect
    .poll(() => (chain.forge(), writes()), { interval: 400, timeout: 40_000 })
    .toMatchObject([{ state: 'lost', transaction: transactionId }]);
  expect(events('write-lost')).toHaveLength(1);
});

test('a write while the forger is drained is refused with that cause', async () => {
  const { addNote, balancer, nodes } = await startPool();
  drain(balancer, 'a', 'reads');
  const { status, json } = await addNote('flu');
  expect([status, json.error]).toEqual([503, expect.stringMatching(/drained/)]);
  expect(nodes.flatMap(({ writes }) => writes)).toEqual([]);
});

test('the forger is upgraded with no force, and a write waits for it', async () => {
  const { a, addNote, balancer, notes, stateOf } = await startLivePool({
    pool: { timeouts: { queue: '20s' } },
  });
  drain(balancer, 'a', 'reads');
  await a.stop();
  await expect.poll(() => stateOf('a')).toMatch(/down|drained/);
  const waiting = addNote('flu');
  await a.start();
  undrain(balancer, 'a');
  expect((await waiting).json.success).toBe(true);
  await expect.poll(notes).toEqual(['flu']);
});

test('a batch whose answer is large is followed too', async () => {
  const { ask, writes } = await startPool();
  const message = 'x'.repeat(600_000);
  const transactions = ['1', '2'].map((id) => ({
    id,
    message,
    args: [],
    signature: id,
    senderPublicKey: id,
  }));
  await ask('/api/transactions/batch', { method: 'PUT', json: { transactions } });
  expect(writes().map(({ transaction }) => transaction)).toEqual(['1', '2']);
});

test('a client can wait until its record is confirmed', async () => {
  const { addNote, notes } = await startLivePool();
  expect((await addNote('flu', { 'x-chainvane-wait': 'confirmed' })).json.success).toBe(true);
  expect(await notes()).toEqual(['flu']);
});
