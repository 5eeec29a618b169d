import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { stringify } from 'yaml';
import { workCall } from '../../bench/isolation/work-node.js';
import { parseConfig } from '../../src/config/load-config.js';
import { droppedProtections } from '../../src/config/protections.js';
import { startAschPool } from '../support/asch-pool.js';
import { startBalancer } from '../support/balancer.js';
import { rawSocket, UPGRADE_HEADERS } from '../support/raw-http.js';
import { startServe } from '../support/served.js';
import {
  AUDIT,
  BALANCE,
  openSocket,
  rawPost,
  rpc,
  startWorkNode,
  startWorkPool,
  write,
} from './work-pool.js';

const ward = { name: 'ward', key: 'ward-key' };
const AS_WARD = { 'x-api-key': ward.key };

test('a watched file that drops its clients is held until SIGHUP', async () => {
  const { pools } = await startWorkNode();
  const { url, save, status, child } = await startServe({ pools, clients: [ward] });
  const asStranger = async () => (await fetch(url, { method: 'POST', body: '{}' })).status;
  save({ pools });
  await expect.poll(async () => (await status()).warnings.join()).toMatch(/drops clients.*SIGHUP/);
  expect(await asStranger()).toBe(401);

  child.kill('SIGHUP');
  await expect.poll(asStranger).not.toBe(401);
  await expect.poll(async () => (await status()).warnings.join()).not.toContain('SIGHUP');
});

test('wherever a file is cut short, it is invalid, held, or as strict as the whole', () => {
  const routes = [{ match: 'debug_*', kind: 'deny' }];
  const sections = Object.entries({
    pools: { main: { chain: 'evm', nodes: [{ name: 'a', url: 'http://127.0.0.1:1' }], routes } },
    clients: [{ ...ward, addresses: ['192.0.2.1'], readOnly: true, deny: ['eth_call', 'trace_*'] }],
    audit: { ...AUDIT, key: 'more than sixteen characters' },
    admin: { token: 'admin-token' },
    agents: { token: 'agent-token' },
    cors: { origins: ['https://ward.example'] },
    trustedProxies: ['192.0.2.10'],
  });
  const parse = (text: string) => parseConfig(text, { file: 'cut.yaml' });
  const guards = (text: string) => {
    const { clients, audit, admin, pools, cors, trustedProxies } = parse(text);
    return [
      trustedProxies.length,
      clients,
      audit,
      admin.token,
      pools.main!.routes,
      cors.origins !== undefined,
    ];
  };
  let held = 0;
  // Each section takes its turn at the end of the file.
  for (const last of sections.keys()) {
    const head = stringify(Object.fromEntries(sections.filter((_, index) => index !== last)));
    const whole = head + stringify(Object.fromEntries([sections[last]!]));
    const running = parse(whole);
    for (let end = head.length; end < whole.length; end++) {
      const cut = whole.slice(0, end);
      let next;
      try {
        next = parse(cut);
      } catch {
        continue;
      }
      if ([...droppedProtections(running, next)].length > 0) held++;
      else expect(guards(cut), cut).toEqual(guards(whole));
    }
  }
  expect(held).toBeGreaterThan(50);
});

test('revoking a client, changing a key or adding a denial is never held', () => {
  const parse = (clients: unknown[]) => {
    const pools = { main: { chain: 'evm', nodes: [{ name: 'a', url: 'http://127.0.0.1:1' }] } };
    return parseConfig(JSON.stringify({ pools, clients }), { file: 'test.yaml' });
  };
  const running = parse([ward, { name: 'lab', key: 'lab-key', deny: ['*'] }]);
  const next = parse([{ ...ward, key: 'new-key', deny: ['eth_call'] }]);
  expect([...droppedProtections(running, next)]).toEqual([]);
});

test('a reload whose last step fails changes nothing', async () => {
  const squatter = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void squatter.close());
  await once(squatter, 'listening');
  const agents = { listen: `127.0.0.1:${(squatter.address() as AddressInfo).port}` };
  const { reload, post, status, pools, dir } = await startWorkPool({ agents, clients: [ward] });
  await reload({
    pools: {
      main: { ...pools.main, policy: 'least-latency' },
      more: { chain: 'evm', nodes: [{ name: 'z', url: pools.main.nodes[0]!.url }] },
    },
    agents: { ...agents, token: 'agent-token' },
    audit: AUDIT,
  });
  expect(status().warnings.join()).toMatch(/the old one runs: cannot listen/);
  expect(status().pools.map(({ name, policy }) => [name, policy])).toEqual([['main', 'headroom']]);
  expect((await post(workCall())).status).toBe(401);
  expect((await post(workCall(), AS_WARD)).json).toHaveProperty('result');
  expect(readFileSync(join(dir, AUDIT.file), 'utf8')).toBe('');
});

test('a reload keeps the cache and what was learnt of a node', async () => {
  const { reload, post, calls, settings, balancer } = await startWorkPool();
  await post(BALANCE);
  const { latency } = balancer.fleets[0]!.nodes[0]!.load;
  await reload({ ...settings, limits: { body: '1MB' } });
  expect((await post(BALANCE)).json).toHaveProperty('result');
  expect(calls('eth_getBalance')).toHaveLength(1);
  expect(balancer.fleets[0]!.nodes[0]!.load.latency).toBe(latency);
});

test('so does a change of the nodes in DNS', async () => {
  const { workNode, calls } = await startWorkNode();
  const other = await startWorkNode();
  const portOf = ({ url }: { url: string }) => Number(new URL(url).port);
  const records = [{ name: '127.0.0.1', port: portOf(workNode) }];
  const dns = { addresses: async () => [], services: async () => [...records] };
  const discover = { url: 'http://_evm._tcp.nodes.test', every: '50ms' };
  const { ask, status } = await startBalancer(
    { pools: { main: { chain: 'evm', discover } } },
    { dns },
  );
  await ask('/', { json: BALANCE });
  records.push({ name: 'localhost', port: portOf(other.workNode) });
  await expect.poll(() => status().pools[0]!.nodes).toHaveLength(2);
  expect((await ask('/', { json: BALANCE })).json).toHaveProperty('result');
  expect([...calls('eth_getBalance'), ...other.calls('eth_getBalance')]).toHaveLength(1);
});

test('a new denial ends an open subscription, and leaves other sockets alone', async () => {
  const lab = { name: 'lab', key: 'lab-key' };
  const { reload, url, settings } = await startWorkPool({ clients: [ward, lab] });
  const [denied, other, idle] = await Promise.all(
    [ward, lab, ward].map(({ key }) => openSocket(`${url}/${key}`)),
  );
  for (const client of [denied!, other!]) {
    expect(await client.ask(rpc('eth_subscribe', ['newHeads']))).toHaveProperty('result');
  }
  await reload({ ...settings, clients: [{ ...ward, deny: ['*'] }, lab] });
  expect(await denied!.closed).toBe(1008);
  expect((await idle!.ask(workCall({}, 2))).error.message).toContain('denied');
  expect(await other!.ask(workCall({}, 2))).toHaveProperty('result');

  await reload({ ...settings, clients: [ward] });
  expect(await other!.closed).toBe(1008);
});

test('a new denial closes an open tunnel', async () => {
  const { reload, url, settings } = await startAschPool({ nodes: 1, config: { clients: [ward] } });
  const { socket, received, closed } = await rawSocket(url);
  const line = `GET /socket.io/?EIO=3&transport=websocket&key=${ward.key} HTTP/1.1`;
  socket.write([line, 'host: a', ...UPGRADE_HEADERS, '', ''].join('\r\n'));
  await expect.poll(received).toContain(' 101 ');
  await reload({ ...settings, clients: [{ ...ward, deny: ['/socket.io'] }] });
  await closed;
});

test('a request whose body was still arriving is held to the new rules', async () => {
  const { reload, url, settings, balancer, calls } = await startWorkPool({ clients: [ward] });
  const { socket, received } = await rawSocket(url);
  const request = rawPost(write(), `x-api-key: ${ward.key}\r\n`);
  socket.write(request.slice(0, -1));
  await expect.poll(() => balancer.gateway.inFlight).toBe(1);
  await reload({ ...settings, clients: [{ ...ward, key: 'new-key' }] });
  socket.write(request.slice(-1));
  await expect.poll(received).toContain(' 401 ');
  expect(calls('eth_sendRawTransaction')).toEqual([]);
});
