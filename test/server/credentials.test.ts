import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createLog } from '../../balancer/log.js';
import { workCall } from '../../bench/isolation/work-node.js';
import { systemClock } from '../../src/clock.js';
import { RECORD, startAschPool } from '../support/asch-pool.js';
import { rawRequest, UPGRADE_HEADERS } from '../support/raw-http.js';
import { AUDIT, openSocket, startWorkPool, write } from './work-pool.js';

const KEY = 'zebra/canary+1';
const IN_URL = encodeURIComponent(KEY);
const clients = [{ name: 'ward', key: KEY }];
const basic = (pair: string) => ({ authorization: `Basic ${btoa(pair)}` });
const PAGE = { origin: 'https://page.example' };
const PREFLIGHT = {
  method: 'OPTIONS',
  headers: {
    ...PAGE,
    'access-control-request-method': 'POST',
    'access-control-request-headers': 'x-api-key',
  },
};

test('a key works in a header, as Basic auth and in the URL, and reaches no node and no log', async () => {
  const lines: string[] = [];
  const log = createLog({ json: true, destination: { write: (line) => lines.push(line) } });
  const config = { clients, audit: AUDIT, accessLog: true };
  const { ask, calls, url, dir, close } = await startWorkPool(config, { prefix: '/eth' }, { log });
  const ways: [string, Record<string, string>?][] = [
    ['/eth', { 'x-api-key': KEY }],
    ['/eth', { authorization: `Bearer ${KEY}` }],
    ['/eth', basic(`anyone:${KEY}`)],
    ['/eth', basic(`${KEY}:`)],
    [`/eth/${IN_URL}`, { referer: `${url}/eth/${IN_URL}/` }],
    [`/eth?key=${IN_URL}`],
    [`/eth/${IN_URL}/?apiKey=${IN_URL}`, { ...basic(`:${KEY}`), 'x-api-key': KEY }],
  ];
  for (const [path, headers] of ways) {
    expect((await ask(path, { json: workCall(), headers })).json).toHaveProperty('result');
  }
  const { ask: askSocket } = await openSocket(`${url}/eth/${IN_URL}`);
  expect(await askSocket(workCall())).toHaveProperty('result');
  expect((await ask('/eth/zebra', { json: workCall() })).status).toBe(401);
  await expect(openSocket(`${url}/eth?key=zebra`)).rejects.toThrow('401');

  await close();
  const arrived = calls('eth_call');
  expect(arrived.filter(({ headers }) => headers.authorization)).toEqual([]);
  const audited = readFileSync(join(dir, AUDIT.file), 'utf8');
  expect(JSON.stringify([arrived, lines, audited])).not.toContain('zebra');
  expect(lines.map((line) => JSON.parse(line))).toMatchObject([
    ...arrived.map(() => ({ kind: 'access', client: 'ward', message: 'eth_call', node: 'a' })),
    ...Array(2).fill({ outcome: 'unknown-caller', status: 401 }),
  ]);
});

test('the rest of a path and query, and a credential meant for the node, are kept', async () => {
  const { ask, arrivals } = await startAschPool({ nodes: 1, config: { clients } });
  const headers = { authorization: 'Bearer for-the-node' };
  await ask(`/${IN_URL}${RECORD}?key=17&api_key=${IN_URL}&b=%20+`, { headers });
  expect(arrivals(RECORD)).toMatchObject([{ url: `${RECORD}?key=17&b=%20+`, headers }]);
});

test('by default a page on another origin is refused, on HTTP and WebSockets alike', async () => {
  const { ask, post, url, calls } = await startWorkPool();
  for (const reply of [await post(write(), PAGE), await ask('/', PREFLIGHT)]) {
    expect([reply.status, reply.headers.get('access-control-allow-origin')]).toEqual([403, null]);
    expect(reply.text).toContain('cors.origins');
  }
  await expect(openSocket(url, PAGE)).rejects.toThrow('403');
  await expect(openSocket(url, { origin: 'null' })).rejects.toThrow('403');
  expect(calls('eth_sendRawTransaction')).toEqual([]);
  for (const origin of [url, 'chrome-extension://wallet']) await openSocket(url, { origin });
});

test("a node's own CORS headers open nothing, and a tunnel follows the same policy", async () => {
  const { ask, url } = await startAschPool({ nodes: 1 });
  expect((await ask(RECORD)).headers.get('access-control-allow-origin')).toBeNull();
  expect((await ask(RECORD, { headers: PAGE })).status).toBe(403);
  const upgrade = [...UPGRADE_HEADERS, `origin: ${PAGE.origin}`];
  const line = 'GET /socket.io/?EIO=3&transport=websocket';
  expect((await rawRequest(url, line, upgrade)).status).toBe(403);
});

test("a page with a key is served, but cannot borrow its visitor's address", async () => {
  const desk = { name: 'desk', addresses: ['127.0.0.1'] };
  const { ask, post, url } = await startWorkPool({ clients: [...clients, desk] });
  const { status, headers } = await ask('/', PREFLIGHT);
  expect([status, headers.get('access-control-allow-headers')]).toEqual([204, 'x-api-key']);
  const served = await post(workCall(), { ...PAGE, 'x-api-key': KEY });
  expect(served.headers.get('access-control-allow-origin')).toBe(PAGE.origin);
  expect(served.json).toHaveProperty('result');
  await openSocket(`${url}/${IN_URL}`, PAGE);

  expect((await post(workCall(), PAGE)).status).toBe(403);
  await expect(openSocket(url, PAGE)).rejects.toThrow('403');
});

test("listed origins are the only ones, and may read the balancer's own replies", async () => {
  const cors = { origins: ['HTTPS://Page.example:443/'] };
  const { post, url } = await startWorkPool({ cors, clients });
  for (const [key, status] of [
    [KEY, 200],
    ['wrong', 401],
  ] as const) {
    const reply = await post(workCall(), { ...PAGE, 'x-api-key': key });
    expect(reply.status).toBe(status);
    expect(reply.headers.get('access-control-allow-origin')).toBe(PAGE.origin);
    expect(reply.headers.get('access-control-expose-headers')).toContain('x-chainvane-height');
  }
  const other = { origin: 'https://other.example' };
  expect((await post(workCall(), { ...other, 'x-api-key': KEY })).status).toBe(403);
  await expect(openSocket(`${url}/${IN_URL}`, other)).rejects.toThrow('403');
});

test('a mistyped x-chainvane-wait is refused, so that no write seems confirmed', async () => {
  const { post, calls } = await startWorkPool();
  expect((await post(write(), { 'x-chainvane-wait': 'confirm' })).text).toContain('must be');
  expect(calls('eth_sendRawTransaction')).toEqual([]);
});

test('a quiet WebSocket is pinged, and its own pings are answered', async () => {
  const after = (ms: number, action: () => void) =>
    systemClock.after(ms === 15_000 ? 10 : ms, action);
  const { url } = await startWorkPool({}, {}, { clock: { ...systemClock, after } });
  const { socket } = await openSocket(url);
  const heard: string[] = [];
  socket.on('ping', () => heard.push('ping')).on('pong', () => heard.push('pong'));
  socket.ping();
  await expect.poll(() => heard).toEqual(expect.arrayContaining(['ping', 'pong']));
});

test('a key in the address of a page reaches no node when its requests carry the key in a header', async () => {
  const { post, calls, url } = await startWorkPool({ clients });
  await post(workCall(), { 'x-api-key': KEY, referer: `${url}/${IN_URL}/` });
  expect(calls('eth_call').map(({ headers }) => headers.referer)).toEqual([undefined]);
});
