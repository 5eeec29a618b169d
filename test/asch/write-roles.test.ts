import { expect, test } from 'vitest';
import { clientOf, startAdapter } from './adapter-rig.js';

const NOTE = { secret: 's', type: 1000, args: '["p","n"]' };

test('the node with the keys forges, and followers relay only what their version passes on', async () => {
  const { rolesAfter } = await startAdapter();
  expect(await rolesAfter(0, 'main')).toEqual(['forger', 'relay', 'relay']);
  expect(await rolesAfter(2)).toEqual(['forger', 'dead-end', 'dead-end']);
  const old = await startAdapter({ node: { version: '1.3' } });
  expect(await old.rolesAfter(2)).toEqual(['forger', 'relay', 'relay']);
});

test('while the forger is down every follower is a dead end, until one is promoted', async () => {
  const { a, c, chain, rolesAfter } = await startAdapter();
  await rolesAfter(2);
  await a.stop();
  expect(await rolesAfter(0, 'main')).toEqual(['down', 'dead-end', 'dead-end']);
  expect(await rolesAfter(2)).toEqual(['down', 'dead-end', 'dead-end']);

  await c.stop();
  await rolesAfter(0);
  await c.start();
  expect(await rolesAfter(1)).toEqual(['down', 'dead-end', 'dead-end']);
  await c.stop();
  await rolesAfter(0);
  chain.promote(await c.start());
  expect(await rolesAfter(0)).toEqual(['down', 'dead-end', 'forger']);
  a.heal();
  await a.start();
  expect(await rolesAfter(2)).toEqual(['dead-end', 'dead-end', 'forger']);
  expect(await rolesAfter(0, 'main')).toEqual(['relay', 'relay', 'forger']);
});

test("a side chain's forger need not be the main chain's", async () => {
  const before = ([a, b]) => {
    b.chain.promote(b, ['records']);
    a.heal();
  };
  const { a, b, rolesAfter } = await startAdapter({ before });
  expect(await rolesAfter(2)).toEqual(['dead-end', 'forger', 'dead-end']);
  await a.stop();
  await rolesAfter(0);
  await a.start();
  expect(await rolesAfter(0)).toEqual(['dead-end', 'forger', 'dead-end']);
  await rolesAfter(2);
  await b.stop();
  expect(await rolesAfter(2)).toEqual(['dead-end', 'down', 'dead-end']);
});

test('a forger that was taken out of the pool while it ran does not block its heir', async () => {
  const { b, c, chain, side, rolesAfter } = await startAdapter();
  await rolesAfter(2);
  await b.stop();
  await rolesAfter(0, side, [b, c]);
  chain.promote(await b.start());
  c.heal();
  expect(await rolesAfter(17, side, [b, c])).toEqual(['forger', 'dead-end']);
});

test('a node that invents blocks is not taken for the forger', async () => {
  const { c, rolesAfter } = await startAdapter();
  c.records.invent(3);
  expect(await rolesAfter(6)).toEqual(['forger', 'dead-end', 'dead-end']);
});

test('in a pool of followers, the first to get a block is no forger', async () => {
  const { b, c, side, rolesAfter } = await startAdapter();
  expect(await rolesAfter(4, 'main', [b, c])).toEqual(['relay', 'relay']);
  b.records.delay(200);
  expect(await rolesAfter(4, side, [b, c])).toEqual(['dead-end', 'dead-end']);
});

test('a prompt follower of an outside forger is found by the pool that it never empties', async () => {
  const { adapter, b, side, rolesAfter, classify, send } = await startAdapter();
  b.records.pollDelayMs = 1;
  expect(await rolesAfter(2, side, [b])).toEqual(['forger']);
  const { json } = await send(
    classify('PUT', '/api/chains/records/transactions/unsigned', NOTE),
    b,
  );
  for (let look = 0; look < 2; look++) {
    expect(await adapter.writes!.find(clientOf(b), side, json.transactionId)).toBe('pending');
    await rolesAfter(3, side, [b]);
  }
  expect(await rolesAfter(0, side, [b])).toEqual(['dead-end']);
});

test.each(['1.3', '1.4', '1.5'] as const)(
  '%s: a write is followed into its block',
  async (version) => {
    const { adapter, a, b, clock, side, classify, send } = await startAdapter({
      node: { version },
    });
    const paths = { main: '/api/transactions', [side]: `/api/dapps/${side}/transactions/unsigned` };
    for (const [ledger, path] of Object.entries(paths)) {
      const { verdict } = await send(classify('PUT', path, NOTE), a);
      const [id] = verdict.transactions!;
      const find = (node, wanted = id!) => adapter.writes!.find(clientOf(node), ledger, wanted);
      expect([await find(a), await find(a, 'f'.repeat(64))]).toEqual(['pending', undefined]);
      expect(await adapter.pooled!(clientOf(a), ledger)).toEqual([id]);
      clock.advance(1900);
      const { height } = a.writes.at(-1)!.transaction;
      expect(await find(b)).toBe(height);
      const idsAt = (at: number) => adapter.writes!.transactionsIn!(clientOf(b), ledger, at);
      expect([await idsAt(height - 1), await idsAt(height)]).toEqual([[], [id]]);
      await expect(idsAt(height + 9)).rejects.toThrow();
    }
  },
);
