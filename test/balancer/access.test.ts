import { expect, test } from 'vitest';
import { MAGIC, SIDE_CHAIN_ID } from '../../src/simulator/asch/network.js';
import { startFleet } from '../simulator/fleet.js';
import { BALANCE, HEIGHT, RECORD, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { rawRequest, rawSocket, UPGRADE_HEADERS } from '../support/raw-http.js';

const key = (value: string) => ({ headers: { 'x-api-key': value } });

test('deny rules hold under every spelling, and are recorded', async () => {
  const routes = [{ match: 'GET /api/chains/records/reports/:name', kind: 'deny' }];
  const { url, ask, arrivals, eventKinds } = await startAschPool({ pool: { routes } });
  const lines = [
    'POST /api/delegates/forging/disable',
    'POST /api/Delegates/FORGING/enable/',
    'POST //api//delegates//forging/enable',
    'POST /api/delegates/%66orging/enable',
    'POST /api/delegates%2Fforging%2Fenable',
    'POST /api/blocks/../delegates/./forging/enable',
    'POST /api/blocks/%2e%2e/delegates/forging/enable',
    'POST /api\\delegates\\forging\\enable',
    'POST /api/dapps/stop#',
    'POST http://127.0.0.1/api/delegates/forging/enable',
    'GET /api/chains/records/reports/weekly',
    'HEAD /api/chains/records/Reports/weekly?x=1',
    `GET /api/dapps/${SIDE_CHAIN_ID}/reports/weekly`,
    'GET /api/chains/default/reports/weekly/',
    'GET /api/chains/records/reports/..',
    'GET /api/chains/records/reports/a%2Fweekly',
  ];
  for (const line of lines)
    expect([400, 403], line).toContain((await rawRequest(url, line)).status);

  const json = { chain: 'records', body: { method: 'get', path: '/reports/weekly', query: {} } };
  for (const tunnel of ['/peer/chainRequest', '/peer/dapp/request', '/peer/CHAINREQUEST/']) {
    expect((await ask(tunnel, { json, headers: { magic: MAGIC } })).status).toBe(403);
  }
  expect(
    ['forging/enable', 'forging/disable', 'stop', 'eports', 'equest'].flatMap(arrivals),
  ).toEqual([]);
  expect(eventKinds()).toContain('denial');
});

test.each([
  [[], '127.0.0.1'],
  [['127.0.0.0/8'], '192.0.2.7'],
])(
  'with trusted proxies %j a node is told of %s, and never of an override',
  async (trustedProxies, caller) => {
    const { ask, arrivals } = await startAschPool({ config: { trustedProxies } });
    const headers = { 'x-forwarded-for': '127.0.0.9, 192.0.2.7', 'x-http-method-override': 'PUT' };
    await ask('/api/accounts/open', { json: {}, headers });
    const [arrival] = arrivals('/open');
    expect(arrival!.headers['x-forwarded-for']).toBe(caller);
    expect(arrival!.headers).not.toHaveProperty('x-http-method-override');
  },
);

test('clients are known by key or address, each with its own rules', async () => {
  const clients = [
    { name: 'ward', key: 'ward-key' },
    { name: 'research', key: 'research-key', readOnly: true, deny: ['/api/chains/records/*'] },
    { name: 'monitor', addresses: ['192.0.2.0/24'], allow: ['GET /api/blocks/*'] },
  ];
  const { ask, url, arrivals } = await startAschPool({
    config: { clients, trustedProxies: ['127.0.0.1'] },
  });
  const status = async (...request: Parameters<typeof ask>) => (await ask(...request)).status;
  const monitor = { headers: { 'x-forwarded-for': '192.0.2.1' } };

  expect(await status(HEIGHT, monitor)).toBe(200);
  expect(await status(RECORD, monitor)).toBe(403);
  expect(await status(HEIGHT)).toBe(401);
  expect(await status(RECORD, key('guess'))).toBe(401);
  expect(await status(RECORD, key('ward-key'))).toBe(200);
  expect(await status(RECORD, { headers: { authorization: 'Bearer ward-key' } })).toBe(200);
  expect(await status(BALANCE, key('research-key'))).toBe(200);
  expect(await status('/api/dapps/default/records/p', key('research-key'))).toBe(403);
  expect(
    await status('/api/transactions', { method: 'PUT', json: {}, ...key('research-key') }),
  ).toBe(403);
  expect(
    (await rawRequest(url, 'GET /socket.io/?transport=websocket', UPGRADE_HEADERS)).status,
  ).toBe(401);
  expect(JSON.stringify(arrivals('/'))).not.toContain('-key');
});

test('a rate limit holds for its client alone, and across a reload', async () => {
  const clients = [
    { name: 'limited', key: 'a', rateLimit: { requests: 2, per: '10m' } },
    { name: 'free', key: 'b' },
  ];
  const { ask, reload, settings } = await startAschPool({ config: { clients } });
  expect([(await ask(HEIGHT, key('a'))).status, (await ask(HEIGHT, key('a'))).status]).toEqual([
    200, 200,
  ]);
  await reload(settings);
  const { status, headers } = await ask(HEIGHT, key('a'));
  expect([status, Number(headers.get('retry-after')) > 500]).toEqual([429, true]);
  expect((await ask(HEIGHT, key('b'))).status).toBe(200);
});

test('bodies, headers and slow senders are refused past their limits', async () => {
  const limits = { body: '1KB', headers: '2KB', headersTime: '1s', bodyTime: '1s' };
  const { url, ask, arrivals } = await startAschPool({ config: { limits } });
  expect((await ask('/api/accounts/open', { json: 'x'.repeat(2000) })).json.error).toMatch(
    /size limit/,
  );
  const body = new Blob(['x'.repeat(2000)]).stream();
  const chunked = { method: 'POST', body, duplex: 'half' } as RequestInit;
  expect((await ask('/api/accounts/open', chunked)).status).toBe(413);
  expect((await rawRequest(url, `GET ${BALANCE}`, [`x-big: ${'x'.repeat(3000)}`])).status).toBe(
    431,
  );

  const starts = [
    '',
    'GET / HTTP/1.1\r\n',
    'POST /api/accounts/open HTTP/1.1\r\nhost: x\r\ncontent-length: 9\r\n\r\n{',
  ];
  const replies = starts.map(async (start) => {
    const { socket, closed } = await rawSocket(url);
    socket.write(start);
    return closed;
  });
  for (const reply of await Promise.all(replies)) expect(reply).toContain('408');
  expect(arrivals('/open')).toEqual([]);
});

test('connections past the limit are closed', async () => {
  const { url } = await startAschPool({ config: { limits: { connections: 2 } } });
  const [first] = [await rawSocket(url), await rawSocket(url)];
  expect(await (await rawSocket(url)).closed).toBe('');
  first.socket.write(`GET ${BALANCE} HTTP/1.1\r\nhost: x\r\n\r\n`);
  await expect.poll(first.received).toContain('200 OK');
});

test('admin refuses other origins and rebound names, and needs its token when it has one', async () => {
  const { admin, reload, settings, node } = await startAschPool();
  const status = async (line: string, ...headers: string[]) =>
    (await rawRequest(admin, line, headers)).status;
  expect(await status('GET /api/status')).toBe(200);
  expect(await status('GET /api/status', 'host: rebound.example')).toBe(403);
  expect(await status('POST /api/nodes/a/drain', 'origin: http://other.example')).toBe(403);
  expect(await status('POST /api/nodes/a/drain', 'origin: null')).toBe(403);
  expect(await status('GET /api/nodes/a/drain')).toBe(405);

  await reload({ ...settings, admin: { token: 'admin-token' } });
  expect(await status('POST /api/nodes/a/drain', 'authorization: Bearer guess')).toBe(401);
  expect(await status('GET /api/status', 'authorization: Bearer admin-token')).toBe(200);
  expect(await status('GET /readyz', 'host: balancer.example')).toBe(200);
  expect(node('a').drained).toBe(false);
});

test('pools are told apart by name, prefix or host', async () => {
  const pool = async (height: number, settings = {}) => {
    const { nodes } = await startFleet(1, { forging: 'manual', height }, { name: `n${height}` });
    return poolOf(nodes, settings);
  };
  const pools = {
    one: await pool(1),
    two: await pool(2, { prefix: '/one/deeper' }),
    three: await pool(3, { host: 'three.example' }),
  };
  const { ask, url } = await startBalancer({ pools });
  expect((await ask(`/one${HEIGHT}`)).json.height).toBe(1);
  expect((await ask(`/one/deeper${HEIGHT}`)).json.height).toBe(2);
  expect((await rawRequest(url, `GET ${HEIGHT}`, ['host: Three.example:80'])).text).toContain(
    '"height":3',
  );
  expect((await ask(`/oneself${HEIGHT}`)).status).toBe(404);
});

test('a flood of denials leaves other events on the timeline', async () => {
  const { balancer, status } = await startAschPool();
  balancer.record({ kind: 'reorg', message: 'the nodes moved to another branch' });
  for (let count = 0; count < 5000; count++)
    balancer.record({ kind: 'denial', message: `${count}` });
  const { events } = status();
  expect(events[0]).toMatchObject({ kind: 'denial', message: '4999' });
  expect(events.map(({ kind }) => kind)).toContain('reorg');
});
