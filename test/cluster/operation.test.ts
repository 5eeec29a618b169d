import { execFile } from 'node:child_process';
import { join as joinPath } from 'node:path';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';
import { builtFile } from '../../src/built-file.js';
import { parseConfig } from '../../src/config/load-config.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, HEIGHT } from '../support/asch-pool.js';
import { configText, poolOf } from '../support/balancer.js';
import { scratchDir } from '../support/cli.js';
import { startGroup, storeTest } from './group.js';

storeTest('drains reach every balancer, and an old one does not come back', async () => {
  const { join } = await startGroup();
  const [one, two] = await Promise.all([join(), join()]);
  await fetch(`${one.admin}/api/nodes/a/drain`, { method: 'POST' });
  await expect.poll(() => two.node('a').drained).toBe(true);
  const replies = await Promise.all(Array.from({ length: 30 }, () => two.ask(BALANCE)));
  expect(replies.map(({ headers }) => headers.get('x-sim-node'))).not.toContain('a');

  await one.close();
  await fetch(`${two.admin}/api/nodes/a/undrain`, { method: 'POST' });
  const back = await join(undefined, { dir: one.dir });
  await expect.poll(() => [back.node('a').drained, two.node('a').drained]).toEqual([false, false]);
});

storeTest('a rate limit counts across balancers, and on each alone without the store', async () => {
  const { join, store } = await startGroup();
  const rateLimit = { requests: 6, per: '10m' };
  const clients = ['x', 'y'].map((name) => ({ name, key: name, rateLimit }));
  const options = { config: { clients }, cluster: { whenLost: 'serve' } };
  const group = await Promise.all([join(undefined, options), join(undefined, options)]);
  const admitted = async (key: string) => {
    const asks = group.flatMap((lb) =>
      Array.from({ length: 10 }, () => lb.ask(HEIGHT, { headers: { 'x-api-key': key } })),
    );
    return (await Promise.all(asks)).filter(({ status }) => status !== 429).length;
  };
  expect(await admitted('x')).toBe(6);
  await store.stop();
  expect(await admitted('y')).toBe(12);
});

storeTest('the store cannot be changed by a reload', async () => {
  const lb = await (await startGroup()).join();
  await lb.reload(lb.settings);
  expect(lb.status().warnings).toEqual([]);
  await lb.reload({ ...lb.settings, cluster: undefined });
  expect(lb.status().warnings.join()).toContain('restart to change cluster');
});

test.for([
  'http://:planted@127.0.0.1',
  'redis://:planted/x@127.0.0.1',
  'redis://:planted%zz@127.0.0.1',
  'redis://:planted@127.0.0.1:99999',
  'redis://:planted@127.0.0.1?enableOfflineQueue=1',
])('the URL %s is refused without being quoted', (url) => {
  const pools = { main: poolOf([{ name: 'a', url: 'http://127.0.0.1:1' }]) };
  const parse = () => parseConfig(configText({ cluster: { url }, pools }), { file: 'x.yaml' });
  expect(parse).toThrow(/^(?!.*planted).*cluster\.url/s);
});

test('a shared rate limit needs whole seconds', () => {
  const text = configText({
    cluster: { url: 'redis://127.0.0.1' },
    clients: [{ name: 'x', key: 'x', rateLimit: { requests: 1, per: '1500ms' } }],
    pools: { main: poolOf([{ name: 'a', url: 'http://127.0.0.1:1' }]) },
  });
  expect(() => parseConfig(text, { file: 'x.yaml' })).toThrow('must be whole seconds');
});

test("a lone balancer never loads the store's client", async () => {
  const { nodes } = await startFleet(1);
  const text = configText({ pools: { main: poolOf(nodes) } });
  const script = `(async () => {
    const { Balancer } = await import(${JSON.stringify(builtFile('balancer/balancer.js'))});
    const { parseConfig } = await import(${JSON.stringify(builtFile('src/config/load-config.js'))});
    await (await Balancer.start(parseConfig(process.argv[1], { file: process.argv[2] }))).close();
    console.log(Object.keys(require.cache).join());
  })()`;
  const args = ['--eval', script, text, joinPath(scratchDir(), 'x.yaml')];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  expect(stdout).toContain('undici');
  expect(stdout).not.toContain('iovalkey');
});
