import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { BALANCE, HEIGHT, RECORD } from '../support/asch-pool.js';
import { startGroup, startRelay, storeTest } from './group.js';

const EXPORT = '/api/chains/records/export?bytes=3000000';

storeTest('no balancer answers from below another, not even from its cache', async () => {
  const { join, chain, a, b } = await startGroup();
  const [one, two] = await Promise.all([join([a]), join([b])]);
  expect((await two.ask(HEIGHT)).json.height).toBe(100);
  b.main.freeze();
  b.records.freeze();
  chain.forge(1);
  await expect.poll(async () => (await one.ask(HEIGHT)).json.height).toBe(101);
  await expect.poll(async () => (await one.ask(RECORD)).json.height).toBe(61);

  const replies = await Promise.all([HEIGHT, HEIGHT, RECORD].map((path) => two.ask(path)));
  expect(replies.map(({ status }) => status)).toEqual([503, 503, 503]);
  b.heal();
  await expect.poll(async () => (await two.ask(HEIGHT)).json.height).toBe(101);
});

storeTest.for([BALANCE, EXPORT])('a rise is stored before the reply to %s', async (path) => {
  const { join, chain, store, a } = await startGroup();
  const relay = await startRelay(store.url);
  const lb = await join([a], { cluster: { url: relay.url } });
  const { height } = await lb.ask(path);
  const asked = () => a.requests.filter(({ url }) => url === path).length;

  let isAnswered = false;
  const reply = lb.ask(path, { headers: { 'x-sim-work': '1500' } });
  void reply.then(() => (isAnswered = true));
  await expect.poll(asked).toBe(2);
  relay.holds = /eval/;
  chain.forge(1);
  await expect.poll(() => relay.held.length).toBeGreaterThan(0);
  await sleep(2000);
  expect(isAnswered).toBe(false);
  relay.release();
  expect((await reply).json.success).toBe(true);
  expect((await reply).headers.get('x-sim-height')).toBe(`${height + 1}`);
});

storeTest(
  'a reset on one balancer lowers the height for all, and for one that was away',
  async () => {
    const { join, chain, a, b, c } = await startGroup();
    const [one, two, away] = await Promise.all([join(), join(), join()]);
    b.main.freeze();
    c.main.freeze();
    // Old tips, which no balancer would fall back to by itself.
    await sleep(4000);
    chain.forge(2);
    await expect
      .poll(() => [one, two, away].map((lb) => lb.node('a').height))
      .toEqual([102, 102, 102]);
    chain.forge(1);
    await expect.poll(() => [one, two, away].map((lb) => lb.served())).toEqual([103, 103, 103]);
    await Promise.all([away.close(), a.stop()]);
    await expect.poll(() => [one.stateOf('a'), two.stateOf('a')]).toEqual(['down', 'down']);
    expect((await two.ask(HEIGHT)).status).toBe(503);

    await fetch(`${one.admin}/api/pools/main/ledgers/main/reset`, { method: 'POST' });
    expect((await one.ask(HEIGHT)).json.height).toBe(100);
    expect((await two.ask(HEIGHT)).json.height).toBe(100);
    expect(two.eventKinds()).toContain('shared-fall');
    const back = await join(undefined, { dir: away.dir });
    await expect.poll(async () => (await back.ask(HEIGHT)).json.height).toBe(100);
    expect(one.served()).toBe(100);
  },
);

storeTest('groups with different names share nothing', async () => {
  const { join, chain, a, b } = await startGroup();
  b.main.freeze();
  chain.forge(2);
  const [one, two] = await Promise.all([join([a]), join([b], { cluster: { name: 'other' } })]);
  expect((await one.ask(HEIGHT)).json.height).toBe(102);
  expect((await two.ask(HEIGHT)).json.height).toBe(100);
});
