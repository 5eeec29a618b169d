import { describe, expect, test } from 'vitest';
import { systemClock } from '../../src/clock.js';
import { MAGIC } from '../../src/simulator/asch/network.js';
import { BALANCE, HEIGHT, RECORD, startAschPool } from '../support/asch-pool.js';
import { startBalancer } from '../support/balancer.js';

const live = { forging: 'slots', blockTime: 300 } as const;

describe.each([
  ['main', BALANCE],
  ['records', RECORD],
] as const)('on the %s ledger', (ledger, path) => {
  test.each([2, 3])(
    'a forked node among %i serves nothing, and returns by itself',
    async (nodes) => {
      const { a, stateOf, answerers, node } = await startAschPool({ nodes });
      await answerers(path);
      a[ledger].fork(3);
      await expect.poll(() => stateOf('a', ledger)).toBe('forked');
      expect(node('a').ledgers[ledger]!.reason).toMatch(/another branch/);
      expect(await answerers(path)).not.toContain('a');
      a.heal();
      await expect.poll(() => answerers(path)).toContain('a');
    },
  );

  test('a longer fork does not capture the pool at a cold start', async () => {
    const { answerers, served, chain } = await startAschPool({
      before: ([a, b, c]) => [a![ledger].fork(10), b![ledger].lag(3), c![ledger].lag(3)],
    });
    expect(await answerers(path)).toEqual(['b', 'c']);
    expect(served(ledger)).toBe(chain[ledger].height - 3);
  });

  test('when most nodes move to another branch, the pool follows them', async () => {
    const { b, c, stateOf, answerers, eventKinds } = await startAschPool();
    await answerers(path);
    b[ledger].fork(2);
    c[ledger].fork(2);
    await expect.poll(() => stateOf('a', ledger)).toBe('forked');
    await expect.poll(() => answerers(path)).toEqual(['b', 'c']);
    expect(eventKinds()).toContain('reorg');
  });

  test('an outvoted node does not take over when the others die', async () => {
    const { a, b, c, stateOf, ask, answerers } = await startAschPool({ chain: { blockTime: 100 } });
    await answerers(path);
    b[ledger].fork(2);
    await expect.poll(() => stateOf('b', ledger)).toBe('forked');
    await Promise.all([a.stop(), c.stop()]);
    for (let round = 0; round < 7; round++) expect((await ask(path)).status).toBe(503);
    await a.start();
    await expect.poll(async () => (await ask(path)).status).toBe(200);
  });

  test.each([1, 3])('a rollback of all %i nodes lowers the served height', async (nodes) => {
    const { chain, served, eventKinds, ask } = await startAschPool({ nodes });
    const top = (await ask(path)).height;
    chain[ledger].rollBack(2);
    await expect.poll(() => served(ledger)).toBe(top - 2);
    expect(eventKinds()).toContain('rollback');
    expect((await ask(path)).height).toBe(top - 2);
  });

  test.each([1, 2, 3])('an absurd height among %i nodes is never served', async (nodes) => {
    const { a, stateOf, served, ask } = await startAschPool({ nodes, chain: live });
    await ask(path);
    a[ledger].freeze(9_000_000);
    await expect.poll(() => stateOf('a', ledger)).toBe('absurd-height');
    expect((await ask(path)).status).toBe(nodes === 1 ? 503 : 200);
    expect(served(ledger)).toBeLessThan(1000);
    a.heal();
    await expect.poll(() => stateOf('a', ledger)).toBe('healthy');
  });

  test('a frozen node that says it is not syncing is passed over', async () => {
    const { a, stateOf, answerers } = await startAschPool({ chain: live });
    a[ledger].freeze();
    await expect.poll(() => stateOf('a', ledger)).toBe('frozen');
    expect(await answerers(path)).not.toContain('a');
  });

  test('a halted chain is still served, with a warning', async () => {
    const { chain, status, answerers } = await startAschPool({ chain: live });
    chain[ledger].halt();
    await expect
      .poll(() => status().pools[0]!.warnings.join())
      .toContain(`${ledger}: the chain seems halted`);
    await expect.poll(() => answerers(path)).toEqual(['a', 'b', 'c']);
  });

  test.each([1, 2])('a development chain of %i nodes that was reset is followed', async (nodes) => {
    const { chain, ask } = await startAschPool({ nodes, chain: live });
    await ask(path);
    chain[ledger].reset();
    await expect.poll(async () => (await ask(path)).height).toBeLessThan(50);
  });

  test('when the only up-to-date node dies, reads are refused rather than stale', async () => {
    const { a, ask, status } = await startAschPool({
      nodes: 2,
      chain: { blockTime: 100 },
      before: ([, b]) => b![ledger].lag(30),
    });
    await ask(path);
    await expect
      .poll(() => status().pools[0]!.warnings.join())
      .toContain(`${ledger}: a holds the single copy`);
    await a.stop();
    for (let round = 0; round < 6; round++) {
      const reply = await ask(path);
      expect([reply.status, reply.json.success]).toEqual([503, false]);
      expect(reply.headers.get('retry-after')).toBe('1');
    }
    await a.start();
    await expect.poll(async () => (await ask(path)).status).toBe(200);
  });

  test('a holder that lost its database does not hand the ledger to a stuck follower', async () => {
    const { a, ask, node } = await startAschPool({
      nodes: 2,
      before: ([, b]) => b![ledger].lag(30),
    });
    await ask(path);
    a[ledger].freeze(2);
    await expect.poll(() => node('a').ledgers[ledger]!.height).toBe(2);
    expect((await ask(path)).status).toBe(503);
  });
});

test('a served height that nobody holds is given up once the chain goes on without it', async () => {
  const first = await startAschPool({ chain: { ...live, height: 5000 } });
  await first.close();
  const { settings } = await startAschPool({ chain: live });
  const { ask, eventKinds } = await startBalancer(settings, { dir: first.dir, ready: false });
  await expect.poll(async () => (await ask(HEIGHT)).json.height).toBeLessThan(5000);
  expect(eventKinds()).toContain('abandoned');
});

test('a node on another network is outvoted, or refused outright when one is configured', async () => {
  const joinOther = ([a]: { main: { joinOtherNetwork(): void } }[]) => a!.main.joinOtherNetwork();
  const voted = await startAschPool({ before: joinOther });
  const configured = await startAschPool({ nodes: 2, pool: { network: MAGIC }, before: joinOther });
  for (const { stateOf, answerers } of [voted, configured]) {
    expect(stateOf('a')).toBe('wrong-network');
    expect(await answerers(BALANCE)).not.toContain('a');
    expect(await answerers(RECORD)).not.toContain('a');
  }
});

test('two nodes with the same absurd height do not vouch for each other', async () => {
  const { a, b, ask, stateOf, served } = await startAschPool({ nodes: 4, chain: live });
  await ask(BALANCE);
  a.main.freeze(9_000_000);
  b.main.freeze(9_000_000);
  await expect.poll(() => [stateOf('a'), stateOf('b')]).toEqual(Array(2).fill('absurd-height'));
  expect((await ask(BALANCE)).status).toBe(200);
  expect(served()).toBeLessThan(1000);
});

test('a forger that was reset is followed, although a follower is stuck on the old chain', async () => {
  const { a, chain, ask } = await startAschPool({
    nodes: 2,
    chain: live,
    before: ([, b]) => b!.records.freeze(30),
  });
  await ask(RECORD);
  a.records.fork(chain.records.height);
  a.records.lag(40);
  await expect.poll(async () => (await ask(RECORD)).height).toBeLessThan(60);
});

test('a side chain that is no longer listed is no longer tracked', async () => {
  const { reload, settings, served, ask } = await startAschPool();
  await reload({ pools: { main: { ...settings.pools.main, sideChains: [] } } });
  await expect.poll(() => served('records')).toBeUndefined();
  expect((await ask(RECORD)).status).toBe(404);
});

test('a side chain dead on every node leaves the main chain serving', async () => {
  const { nodes, a, ask, admin, node } = await startAschPool();
  for (const each of nodes) each.faults = { sideChain: 'dead' };
  expect((await ask(RECORD)).status).toBe(503);
  expect((await ask(BALANCE)).status).toBe(200);
  await expect.poll(() => node('a').ledgers.records!.reason).toMatch(/lost the process/);
  expect((await fetch(`${admin}/readyz`)).status).toBe(200);
  expect((await fetch(`${admin}/readyz?ledger=records`)).status).toBe(503);
  a.heal();
  await expect.poll(async () => (await ask(RECORD)).status).toBe(200);
});

test('maxLag and whenBehind trade freshness away', async () => {
  const before = ([, b]: { main: { lag(blocks: number): void } }[]) => b!.main.lag(4);
  const lenient = await startAschPool({ nodes: 2, pool: { maxLag: 4, copies: 1 }, before });
  await expect.poll(() => lenient.answerers(BALANCE)).toEqual(['a', 'b']);

  const { a, ask, answerers } = await startAschPool({
    nodes: 2,
    pool: { whenBehind: 'serve', copies: 1 },
    before,
  });
  expect(await answerers(BALANCE)).toEqual(['a']);
  await a.stop();
  expect(await ask(BALANCE)).toMatchObject({ status: 200, height: 96 });
});

test('a node whose clock is ten minutes off raises a warning and keeps serving', async () => {
  const { status, answerers } = await startAschPool({
    chain: live,
    before: ([a]) => (a!.faults = { clockOffsetMs: 600_000 }),
  });
  expect(status().pools[0]!.warnings).toContain("The clock of a is 10 min ahead of the balancer's");
  await expect.poll(() => answerers(BALANCE)).toEqual(['a', 'b', 'c']);
});

test.each([600_000, -600_000])(
  'a balancer whose clock is off by %i ms ejects nobody',
  async (offset) => {
    const { settings, c } = await startAschPool({ chain: live });
    const clock = { ...systemClock, wall: () => Date.now() + offset };
    const { status, stateOf } = await startBalancer(settings, { clock });
    expect(status().pools[0]!.warnings.join()).toContain("The balancer's clock is 10 min");
    await expect
      .poll(() => ['a', 'b', 'c'].map((name) => stateOf(name)))
      .toEqual(Array(3).fill('healthy'));
    c.main.freeze(1000);
    await expect.poll(() => stateOf('c')).toBe('absurd-height');
  },
);
