import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BALANCE, RECORD } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { startFleet } from '../simulator/fleet.js';
import { FLAWLESS, SIDE, startLivePool, startPool } from './live-pool.js';

const LARGE = `${SIDE}/export?bytes=1500000`;
const UNZIPPED = { headers: { 'accept-encoding': 'identity' } };

test('a node that keeps three invented blocks on the true tip gets no read and no write', async () => {
  const { c, addNote, transfer, blocks, keepReading } = await startLivePool({ nodes: 5 });
  c.main.invent(3);
  c.records.invent(3);
  const readers = [keepReading(), keepReading(BALANCE)];
  for (let block = 1; block <= 8; block++) {
    const replies = await Promise.all([addNote(`${block}`), transfer(block), blocks(1)]);
    expect(replies.slice(0, 2)).toMatchObject(Array(2).fill({ json: { success: true } }));
  }
  for (const reader of readers) expect(await reader.stop()).toMatchObject(FLAWLESS);
  expect(c.writes).toEqual([]);
});

test('reads go on when the forger dies with a block that its followers lack', async () => {
  const { a, b, keepReading } = await startLivePool({ chain: { blockTime: 1500 } });
  const reader = keepReading();
  await expect.poll(() => a.records.height - b.records.height, { interval: 5 }).toBe(0);
  await expect.poll(() => a.records.height - b.records.height, { interval: 5 }).toBe(1);
  await reader.more(3);
  await a.stop();
  await reader.more(100);
  expect(await reader.stop()).toMatchObject(FLAWLESS);
});

test('of two nodes, one frozen on a block that the other replaced, the live one serves', async () => {
  const { b, chain, answerers, blocks, served } = await startLivePool({ nodes: 2 });
  b.main.freeze();
  b.main.fork(1, chain.main.branchOf(b.main.height));
  chain.main.rollBack(1);
  await blocks(3);
  await expect.poll(() => served()).toBeGreaterThan(b.main.height);
  expect(await answerers(BALANCE)).toEqual(['a']);
});

test('when two nodes have split and the served one dies, the other serves, with an event', async () => {
  const { a, b, ask, stateOf, eventKinds } = await startLivePool({
    nodes: 2,
    chain: { steady: true },
  });
  b.main.fork(3);
  await expect.poll(() => [stateOf('a'), stateOf('b')]).toContain('forked');
  const [served, survivor] = stateOf('b') === 'forked' ? [a, b] : [b, a];
  await served.stop();
  await expect.poll(async () => (await ask(BALANCE)).headers.get('x-sim-node')).toBe(survivor.name);
  expect(eventKinds().join()).toMatch(/reorg|abandoned/);
});

test('a forger whose own block was rolled back is believed again once it is followed', async () => {
  const { a, b, chain, node, stateOf } = await startPool({
    nodes: 2,
    chain: { blockTime: 10_000 },
  });
  const seen = (name, height) => expect.poll(() => node(name).ledgers.main?.height).toBe(height);
  b.main.freeze();
  chain.main.forge();
  await seen('a', 101);
  chain.main.rollBack(1);
  await seen('a', 100);
  chain.main.forge();
  await expect.poll(() => stateOf('a')).toBe('uncorroborated');
  b.main.freeze(a.main.height);
  await seen('b', 101);
  chain.main.forge();
  await seen('a', 102);
  expect(stateOf('a')).toBe('healthy');
});

test("no read goes back in time when the forger's clock is fast", async () => {
  const { a, chain, blocks, keepReading } = await startLivePool({ chain: { blockTime: 1000 } });
  a.faults = { clockOffsetMs: 150 };
  for (const ledger of [chain.main, chain.records]) ledger.forgeEarly(600);
  const readers = [keepReading(), keepReading(BALANCE)];
  await blocks(5);
  for (const reader of readers) expect(await reader.stop()).toMatchObject(FLAWLESS);
});

test.each([
  ['jumps back 500 side blocks', ({ records }) => records.lag(500)],
  ['swaps its tip at the same height', (node) => [node.main.fork(1), node.records.fork(1)]],
])('a node that %s between probes answers no read', async (_, strike) => {
  const { b, keepReading } = await startPool({
    chain: { blockTime: 600_000, height: 900, recordsHeight: 800 },
  });
  const readers = [RECORD, BALANCE].flatMap((path) => [1, 2, 3].map(() => keepReading(path)));
  await readers[0]!.more(20);
  strike(b);
  await Promise.all(readers.map((reader) => reader.more(40)));
  for (const reader of readers) expect(await reader.stop()).toMatchObject(FLAWLESS);
});

test('the blocks of a node that forks between probes are never served, nor cached', async () => {
  const { a, b, ask, stateOf } = await startPool({ chain: { blockTime: 10_000 } });
  const heights = Array.from({ length: 30 }, (_, index) => 60 + index);
  const ids = () =>
    Promise.all(heights.map(async (at) => (await ask(`/api/v2/blocks/${at}`)).json.block.id));
  const trueIds = heights.map((height) => a.main.idOf(height));
  b.main.fork(50);
  expect(await ids()).toEqual(trueIds);
  await expect.poll(() => stateOf('b')).toBe('forked');
  expect(await ids()).toEqual(trueIds);
});

test('a large answer that is HTML, or old, comes from another node', async () => {
  const { b, c, ask } = await startPool({ chain: { blockTime: 10_000, recordsHeight: 800 } });
  b.faults = { answer: 'html', only: /export/ };
  c.records.lag(400);
  const replies = await Promise.all(Array.from({ length: 9 }, () => ask(LARGE, UNZIPPED)));
  expect(replies.map(({ json }) => json?.height)).toEqual(Array(9).fill(800));
});

test('a large answer that is cut off is aborted', async () => {
  const { a, ask } = await startPool({ nodes: 1 });
  a.faults = { answer: 'cut-off', only: /export/ };
  await expect(ask(`${SIDE}/export?bytes=6000000`, UNZIPPED)).rejects.toThrow();
});

test('reads never go back when the state file cannot be written and the leader is lost', async () => {
  const first = await startPool();
  const { a, b, c, chain, dir, settings } = first;
  const file = join(first.balancer.config.dataDir, 'state.json');
  await expect.poll(() => first.served()).toBe(100);
  const lastWritten = readFileSync(file);
  rmSync(file);
  mkdirSync(file);
  chain.forge();
  await expect.poll(() => first.status().warnings.join()).toContain('will not survive a restart');
  for (const follower of [b, c]) follower.main.freeze();
  // Long enough for a lone leader to be served, were the file writable.
  const reader = first.keepReading(BALANCE);
  for (const end = Date.now() + 4000; Date.now() < end; await reader.more(20)) chain.forge();
  await reader.stop();
  const { height } = await first.ask(BALANCE);

  await Promise.all([first.close(), a.stop()]);
  rmSync(file, { recursive: true });
  writeFileSync(file, lastWritten);
  const second = await startBalancer(settings, { dir });
  expect((await second.ask(BALANCE)).height).toBeGreaterThanOrEqual(height);
});

test('after a restart on an old state file, reads wait for the one node that may have been served', async () => {
  const { a, c, chain, close, dir, served, settings } = await startPool();
  await expect.poll(() => served()).toBe(100);
  await Promise.all([close(), a.stop()]);
  c.main.freeze(102);
  chain.forge(4);
  const { ask } = await startBalancer(settings, { dir, ready: false });
  const replies = await Promise.all(Array.from({ length: 10 }, () => ask(BALANCE)));
  const answered = replies.filter(({ status }) => status === 200);
  expect(answered.map(({ height }) => height)).toEqual(answered.map(() => 104));
  await expect.poll(async () => (await ask(BALANCE)).height).toBe(104);
});

test.each([250, 2000])(
  'a chain of %i ms blocks needs no blockTime, even after hours off',
  async (blockTime) => {
    const { chain, nodes } = await startFleet(3, { blockTime, steady: true });
    const first = await startBalancer({ pools: { main: poolOf(nodes) } });
    const start = chain.main.height;
    await expect
      .poll(() => first.served(), { timeout: 30_000 })
      .toBeGreaterThan(start + 2000 / blockTime);
    expect(nodes.map(({ name }) => first.stateOf(name))).not.toContain('absurd-height');
    await first.close();

    // The saved block is three hours old, and the chain has grown to match.
    const file = join(first.balancer.config.dataDir, 'state.json');
    const state = JSON.parse(readFileSync(file, 'utf8'));
    const hours = 3 * 3_600_000;
    const later = await startFleet(1, {
      blockTime,
      height: 100 + hours / blockTime,
      recordsHeight: 60 + hours / blockTime,
    });
    for (const block of Object.values<{ time: number }>(state.served)) block.time -= hours;
    writeFileSync(file, JSON.stringify(state));
    const second = await startBalancer(
      { pools: { main: poolOf(later.nodes) } },
      { dir: first.dir },
    );
    await expect.poll(async () => (await second.ask(RECORD)).status).toBe(200);
    await expect
      .poll(async () => (await second.ask(BALANCE)).height)
      .toBeGreaterThan(hours / blockTime);
  },
);
