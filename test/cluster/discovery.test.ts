import { expect, test } from 'vitest';
import { findNodes, systemNameService } from '../../balancer/upstream/discovery/find-nodes.js';
import { parseConfig } from '../../src/config/load-config.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE } from '../support/asch-pool.js';
import { configText, startBalancer } from '../support/balancer.js';

/** A name service that lists whatever `records` holds, and fails while that is undefined. */
function fakeDns(records?: string[]) {
  const list = async () => dns.records ?? Promise.reject(new Error('ESERVFAIL'));
  const dns = {
    records,
    addresses: async () =>
      (await list()).map((address) => ({ address, family: address.includes(':') ? 6 : 4 })),
    services: async () => (await list()).map((name) => ({ name, port: 4096 })),
  };
  return dns;
}

function discoverOf(discover: Record<string, unknown> | undefined) {
  const text = configText({ pools: { main: { chain: 'asch', discover } } });
  return parseConfig(text, { file: 'x.yaml' }).pools.main!.discover!;
}

async function found(discover: Record<string, unknown>, records: string[]) {
  const nodes = await findNodes(discoverOf(discover), fakeDns(records));
  return nodes.map(({ name, url }) => `${name} ${url}`);
}

test('nodes come and go with their records, and a failed lookup keeps them', async () => {
  const { nodes } = await startFleet(1);
  const dns = fakeDns();
  const discover = { url: nodes[0]!.url.replace('127.0.0.1', 'asch.test'), every: '50ms' };
  const lb = await startBalancer(
    { pools: { main: { chain: 'asch', discover } } },
    { dns, ready: false },
  );
  const names = () => lb.status().pools[0]!.nodes.map(({ name }) => name);
  const warnings = () => lb.status().warnings.join();
  expect([lb.status().ready, names()]).toEqual([false, []]);
  expect(warnings()).toContain('asch.test could not be looked up');

  dns.records = ['127.0.0.1'];
  await expect.poll(async () => (await lb.ask(BALANCE)).status).toBe(200);
  expect([names(), warnings()]).toEqual([['127.0.0.1'], '']);

  for (const [records, why] of [
    [undefined, 'ESERVFAIL'],
    [[], 'lists no node'],
  ] as const) {
    dns.records = records && [...records];
    await expect.poll(warnings).toContain(why);
    expect((await lb.ask(BALANCE)).status).toBe(200);
  }

  // The same node under a second spelling, since tests listen on one address only.
  dns.records = ['::ffff:127.0.0.1'];
  await expect.poll(names).toEqual(['::ffff:127.0.0.1']);
  expect(lb.eventKinds()).toContain('discovery');
});

test('a listed node is not added again, and a name serves one pool', async () => {
  const { nodes } = await startFleet(1);
  const { url } = nodes[0]!;
  const discover = { url: url.replace('127.0.0.1', 'asch.test') };
  const pools = {
    listed: { chain: 'asch', discover, nodes: [{ name: 'own', url }] },
    first: { chain: 'asch', discover },
    second: { chain: 'asch', discover },
    prefixed: { chain: 'asch', discover: { ...discover, namePrefix: 'p-' } },
  };
  const lb = await startBalancer({ pools }, { dns: fakeDns(['127.0.0.1']) });
  const names = lb.status().pools.map((pool) => pool.nodes.map(({ name }) => name));
  expect(names).toEqual([['own'], ['127.0.0.1'], [], ['p-127.0.0.1']]);
  expect(lb.status().warnings.join()).toContain('second: a second node named 127.0.0.1');
});

test('SRV records name nodes after their pods', async () => {
  const records = ['asch-1.asch.test', 'asch-0.asch.test', ''];
  expect(await found({ url: 'https://_http._tcp.asch.test/rpc' }, records)).toEqual([
    'asch-0 https://asch-0.asch.test:4096/rpc',
    'asch-1 https://asch-1.asch.test:4096/rpc',
  ]);
});

test('a node with two address families counts once', async () => {
  const discover = { url: 'http://asch.test:1' };
  expect(await found(discover, ['::1', '127.0.0.1'])).toEqual(['127.0.0.1 http://127.0.0.1:1/']);
  expect(await found(discover, ['::1'])).toEqual(['::1 http://[::1]:1/']);
});

test('an answer with too many records is refused', async () => {
  const records = Array.from({ length: 1001 }, (_, index) => `n${index}.asch.test`);
  await expect(found({ url: 'http://_a._tcp.asch.test' }, records)).rejects.toThrow('over 1000');
});

test("the system's name service finds localhost", async () => {
  const nodes = await findNodes(discoverOf({ url: 'http://localhost:1' }), systemNameService);
  expect(nodes.map(({ name }) => name)).toContain('127.0.0.1');
});

test('a pool needs nodes or a way to find them', () => {
  expect(() => discoverOf(undefined)).toThrow('list at least one node, or set discover');
});
