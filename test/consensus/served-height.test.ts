import { expect, test } from 'vitest';
import { BLOCK_TIME, BUDGET, scriptedFleet } from '../support/scripted-fleet.js';

test('a block is served once a second node holds it', async () => {
  const { ledger, nodes, run } = await scriptedFleet([100, 100, 100]);
  nodes[0]!.height = 102;
  await run(500);
  expect([ledger.view.height, ledger.raiseTo(101)]).toEqual([100, false]);
  nodes[1]!.height = 101;
  await run(500);
  expect(ledger.view.height).toBe(101);
  expect(ledger.view.holders.map(({ node }) => node.name)).toEqual(['a', 'b']);
});

test('a block is not served until it is on disk', async () => {
  const { ledger, nodes, run, saved } = await scriptedFleet([100]);
  let finish = () => {};
  saved.saveServed = () => new Promise((resolve) => (finish = resolve));
  nodes[0]!.height = 101;
  await run(500);
  expect(ledger.view.height).toBe(100);
  finish();
  await run();
  expect(ledger.view.height).toBe(101);
});

test.each([2, 3, 5])(
  'invented blocks on the true tip are never served, among %i',
  async (count) => {
    const { ledger, nodes, run, standings } = await scriptedFleet(Array(count).fill(100));
    const [liar, ...honest] = nodes;
    for (let height = 101; height < 120; height++) {
      for (const node of honest) node.height = height;
      await run(BLOCK_TIME / 2);
      liar!.fork(`invented-on-${height}`, height + 1, height + 3);
      await run(BLOCK_TIME / 2);
      expect(ledger.view.served!.head.id).toMatch(/^trunk/);
    }
    expect([ledger.view.height, standings()[0]]).toEqual([119, 'uncorroborated']);
  },
);

test('a lone lead over a halted majority counts only while it keeps growing', async () => {
  const { ledger, nodes, run, grow, standings } = await scriptedFleet([100, 100, 100]);
  nodes[0]!.height = 103;
  await run(3 * BUDGET);
  expect([ledger.view.height, standings()[0]]).toEqual([100, 'uncorroborated']);
  await grow([nodes[0]!], 1);
  expect([ledger.view.height, standings()[0]]).toEqual([104, 'credible']);
});

test('a stuck follower holds the served height back for one budget, and a dead one not at all', async () => {
  const stuck = await scriptedFleet([100, 100]);
  stuck.nodes[0]!.height = 101;
  await stuck.run(BUDGET - 500);
  expect(stuck.ledger.view.height).toBe(100);
  await stuck.run(1200);
  expect(stuck.ledger.view.height).toBe(101);

  const dead = await scriptedFleet([100, 100]);
  dead.nodes[1]!.isDown = true;
  dead.nodes[0]!.height = 101;
  await dead.run(500);
  expect(dead.ledger.view.height).toBe(101);
});

test('while the state cannot be saved, no block is served from a single copy', async () => {
  const { ledger, nodes, grow, saved } = await scriptedFleet([100, 100]);
  saved.isDurable = false;
  await grow([nodes[0]!], 8);
  expect(ledger.view.height).toBe(100);
});

test('of two nodes, the live one serves when the other freezes on a replaced block', async () => {
  const { ledger, nodes, grow, eventKinds, standings } = await scriptedFleet([100, 100]);
  nodes[1]!.fork('new', 100, 100);
  await grow([nodes[1]!], 6);
  expect(ledger.view.served!.head.id).toBe('new-106');
  expect([eventKinds(), standings()]).toEqual([['reorg'], ['forked', 'credible']]);
});

test.each([
  [2, 'rival-101'],
  [3, 'trunk-100'],
])('when the served side of %i nodes dies, the served block is %s', async (count, id) => {
  const { ledger, nodes, run } = await scriptedFleet(Array(count).fill(100));
  nodes[0]!.fork('rival', 99, 101);
  await run(2 * BUDGET);
  expect(ledger.view.served!.head.id).toBe('trunk-100');
  for (const node of nodes.slice(1)) node.isDown = true;
  await run(2 * BUDGET);
  expect(ledger.view.served!.head.id).toBe(id);
});

test('most work wins a fork, once a second node holds it', async () => {
  const { ledger, nodes, run } = await scriptedFleet(Array(5).fill(100), { countsWork: true });
  const [a, b] = nodes;
  a!.workPerBlock = b!.workPerBlock = 10n;
  a!.fork('heavy', 99, 100);
  await run(2 * BUDGET);
  expect(ledger.view.served!.head.id).toBe('trunk-100');
  b!.fork('heavy', 99, 100);
  await run(500);
  expect(ledger.view.served!.head.id).toBe('heavy-100');
});

test('under pinned demand the served height waits for headroom, unless a read asks', async () => {
  const { ledger, nodes, run } = await scriptedFleet([100, 100, 100, 100]);
  ledger.demand.pinned = ledger.demand.all = 2;
  nodes[0]!.height = nodes[1]!.height = 101;
  await run(400);
  expect([ledger.view.height, ledger.view.best]).toEqual([100, 101]);
  expect(ledger.raiseTo(101)).toBe(true);
  await run();
  expect(ledger.view.height).toBe(101);
});

test('the block time is measured, whatever was configured', async () => {
  const { ledger, nodes, grow } = await scriptedFleet([100, 100], { pool: { blockTime: '12s' } });
  await grow(nodes, 16);
  expect(ledger.time.blockTime).toBeGreaterThan(0.7 * BLOCK_TIME);
  expect(ledger.time.blockTime).toBeLessThan(1.3 * BLOCK_TIME);
});

test('an idle backup is hardly polled, and leads once the others have stalled', async () => {
  const node = (name: string) => ({ backup: name === 'b' });
  const { ledger, nodes, grow } = await scriptedFleet([100, 100], { node });
  await grow(nodes, 20);
  expect(nodes[1]!.probes).toBeLessThan(3);
  await grow([nodes[1]!], 15);
  expect(ledger.view.height).toBeGreaterThan(130);
});
