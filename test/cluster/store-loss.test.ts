import { Valkey } from 'iovalkey';
import { expect, onTestFinished } from 'vitest';
import { HEIGHT } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { startGroup, storeTest } from './group.js';

const WRITE = { method: 'PUT', json: { secret: 's', args: [1, 'A2'] } };

function clientOf(url: string) {
  const client = new Valkey(url);
  onTestFinished(() => client.disconnect());
  return client;
}

storeTest('without the store, reads are refused unless allowed, and writes go on', async () => {
  const { join, store, chain } = await startGroup();
  const [safe, lax] = await Promise.all([
    join(),
    join(undefined, { cluster: { whenLost: 'serve' } }),
  ]);
  await safe.ask(HEIGHT);
  await store.stop();
  const refused = await safe.ask(HEIGHT);
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([503, '1']);
  expect(refused.json.error).toContain('shared store');
  expect(await (await fetch(`${safe.admin}/metrics`)).text()).toMatch(
    /request_failures_total.* 1\n/,
  );
  expect((await lax.ask(HEIGHT)).status).toBe(200);
  expect([safe.balancer.takesTraffic, lax.balancer.takesTraffic]).toEqual([false, true]);
  chain.forge(1);
  expect((await safe.ask('/api/transactions', WRITE)).json.success).toBe(true);
  await expect
    .poll(() => safe.status().warnings.join())
    .toMatch(/store at 127.0.0.1:\d+ refuses connections, so reads are refused/);

  await store.start();
  await expect.poll(async () => (await safe.ask(HEIGHT)).json.height).toBe(101);
  expect(safe.status().warnings).toEqual([]);
});

storeTest('a store that hangs is given up, and taken back', async () => {
  const { join, store } = await startGroup();
  const lb = await join(undefined, { cluster: { timeout: '1s' } });
  store.signal('SIGSTOP');
  expect((await lb.ask(HEIGHT)).status).toBe(503);
  expect(lb.status().warnings.join()).toContain('does not answer in time');
  store.signal('SIGCONT');
  await expect.poll(async () => (await lb.ask(HEIGHT)).status).toBe(200);
});

storeTest.for(['restarted', 'flushed'])('a store that was %s is refilled first', async (how) => {
  const { join, store, chain, a, b, c } = await startGroup();
  const ahead = await join([a, c]);
  await fetch(`${ahead.admin}/api/nodes/c/drain`, { method: 'POST' });
  b.main.freeze();
  c.main.freeze();
  chain.forge(2);
  await expect.poll(async () => (await ahead.ask(HEIGHT)).json.height).toBe(102);

  if (how === 'flushed') await clientOf(store.url).flushall();
  else await store.stop().then(() => store.start());
  const settings = { ...ahead.settings, pools: { main: poolOf([b, c], { blockTime: '1s' }) } };
  const newcomer = await startBalancer(settings, { ready: false });
  expect((await newcomer.ask(HEIGHT)).status).toBe(503);
  expect([newcomer.served(), newcomer.node('c').drained]).toEqual([102, true]);
});

storeTest('a state that cannot be read is left as it is', async () => {
  const { join, store } = await startGroup();
  const lb = await join();
  const client = clientOf(store.url);
  await client.set('chainvane:default:state', '{"version":2}');
  expect((await lb.ask(HEIGHT)).status).toBe(503);
  await expect.poll(() => lb.status().warnings.join()).toContain('this version cannot read');
  expect(await client.get('chainvane:default:state')).toBe('{"version":2}');
});

storeTest('a wrong password is named, and never shown', async () => {
  const { store, nodes } = await startGroup();
  const cluster = { url: store.url.replace('word', 'planted') };
  const lb = await startBalancer({ cluster, pools: { main: poolOf(nodes) } }, { ready: false });
  await expect
    .poll(() => lb.status().warnings.join())
    .toContain('refuses the user name or password');
  expect(JSON.stringify(lb.status()) + (await lb.ask(HEIGHT)).text).not.toContain('planted');
});
