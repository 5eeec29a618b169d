import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { RECORD, startAschPool } from '../support/asch-pool.js';
import { openPage } from '../support/browser.js';
import { rawRequest } from '../support/raw-http.js';
import { BALANCE, openSocket, startWorkPool, write } from './work-pool.js';

const REBOUND = 'rebound.example';
const read = (url: string, host: string, ...headers: string[]) =>
  rawRequest(url, `GET ${RECORD}`, [`host: ${host}`, ...headers]);
const statusOfPost = (url: string, json: unknown, headers: Record<string, string>) =>
  new Promise((resolve) =>
    request(url, { method: 'POST', headers, agent: false }, (reply) =>
      resolve(reply.resume().statusCode),
    )
      .setHeader('content-type', 'application/json')
      .end(JSON.stringify(json)),
  );

test('a read under a name that a stranger could own is refused, with the name and the cure', async () => {
  const { url, arrivals, balancer } = await startAschPool({ nodes: 1 });
  const lookalikes = ['localhost.example', '127.0.0.1.example', 'notinternal.example', 'pc.local'];
  for (const host of [REBOUND, 'Rebound.Example.:8080', ...lookalikes]) {
    // A page may set these itself.
    const disguise = ['user-agent: curl/8.5.0', 'x-forwarded-host: localhost'];
    expect((await read(url, host, ...disguise)).status, host).toBe(403);
  }
  expect((await read(url, REBOUND)).text).toMatch(/rebound\.example.*allowedHosts/);
  expect(arrivals(RECORD)).toEqual([]);
  expect(JSON.stringify(balancer.store.recentEvents(100))).toContain('not in allowedHosts');
});

test('addresses and the names of Docker and Kubernetes services need no config', async () => {
  const { url } = await startAschPool({ nodes: 1 });
  for (const host of [
    '192.0.2.7:8080',
    '[::ffff:192.0.2.7]:8080',
    'localhost:8080',
    'chainvane',
    'host.docker.internal:8080',
    'chainvane.records.svc:8080',
    'chainvane.records.svc.cluster.local.',
  ]) {
    expect((await read(url, host)).status, host).toBe(200);
  }
});

test('allowedHosts takes names and domains as users type them, and a reload applies it', async () => {
  const allowedHosts = ['HTTP://Chain.Hospital.example:8080/', '*.wards.example'];
  const { url, reload, settings } = await startWorkPool({ allowedHosts });
  const asPage = (host: string) => statusOfPost(url, BALANCE, { host, origin: `http://${host}` });
  const served = ['chain.hospital.example:81', 'wards.example', 'a.b.wards.example'];
  for (const host of served) expect(await asPage(host), host).toBe(200);
  for (const host of ['a.chain.hospital.example', 'awards.example']) {
    expect(await asPage(host), host).toBe(403);
  }
  const page = { origin: 'http://wards.example', headers: { host: 'wards.example' } };
  const { closed } = await openSocket(url, page);
  await reload({ ...settings, allowedHosts: [] });
  expect([await asPage('wards.example'), await closed]).toEqual([403, 1008]);
  await reload({ ...settings, allowedHosts: ['*'] });
  expect(await asPage(REBOUND)).toBe(200);
});

test('a key needs no listed name, but an address alone does', async () => {
  const clients = [
    { name: 'ward', key: 'zebra' },
    { name: 'desk', addresses: ['127.0.0.1'] },
  ];
  const { url } = await startAschPool({ nodes: 1, config: { clients } });
  expect((await read(url, REBOUND, 'x-api-key: zebra')).status).toBe(200);
  expect((await read(url, REBOUND)).status).toBe(403);
});

test('what no rebound page could send is served under any name', async () => {
  const { url, calls } = await startWorkPool();
  const host = 'rpc.hospital.example';
  const sent = (headers: Record<string, string>) =>
    statusOfPost(url, write(), { host, ...headers });
  expect(await sent({ origin: `http://${host}` })).toBe(403);
  expect(await sent({ 'accept-language': 'en' })).toBe(403);
  expect(calls('eth_sendRawTransaction')).toEqual([]);

  expect(await sent({})).toBe(200);
  expect(await sent({ 'accept-language': '*', 'sec-fetch-mode': 'cors' })).toBe(200);
  await openSocket(url, { headers: { host } });
  await openSocket(url, { headers: { host }, origin: `https://${host}` });
});

test('in Chromium, a rebound page reads nothing from the client or admin port, and a listed one is served', async (context) => {
  const config = { allowedHosts: ['ward.example'] };
  const { url, admin } = await startAschPool({ nodes: 1, config });
  const { page } = await openPage(context, {}, ['--host-resolver-rules=MAP * 127.0.0.1']);
  const visit = (listener: string, host: string) => page.goto(listener.replace('127.0.0.1', host));
  const statusOf = (path: string, init = {}) =>
    page.evaluate(async (it) => (await fetch(it.path, it.init)).status, { path, init });
  const opensSocket = () =>
    page.evaluate(`new Promise((resolve) => {
      const socket = new WebSocket('/socket.io/?EIO=3&transport=websocket');
      socket.onopen = socket.onerror = ({ type }) => resolve(type === 'open');
    })`);

  await visit(url, REBOUND);
  const forged = { 'sec-fetch-mode': 'cors', 'sec-websocket-key': 'a', origin: 'https://a' };
  const disguised = { headers: { ...forged, 'accept-language': '', 'user-agent': 'curl/8.5.0' } };
  for (const init of [
    {},
    disguised,
    { ...disguised, method: 'POST', referrerPolicy: 'no-referrer' },
  ]) {
    expect(await statusOf(RECORD, init)).toBe(403);
  }
  expect(await opensSocket()).toBe(false);
  await visit(`${admin}/healthz`, REBOUND);
  for (const path of ['/api/status', '/metrics']) expect(await statusOf(path)).toBe(403);

  await visit(url + RECORD, 'ward.example');
  expect([await statusOf(RECORD), await opensSocket()]).toEqual([200, true]);
});

test('in Chromium, only a page on a listed origin can load a reply as a script', async (context) => {
  const { url, reload, settings } = await startAschPool({ nodes: 1 });
  const { page } = await openPage(context);
  const site = createServer((_, response) => response.end('<!doctype html>')).listen(
    0,
    '127.0.0.1',
  );
  onTestFinished(() => void site.close());
  await once(site, 'listening');
  const origin = `http://127.0.0.1:${(site.address() as AddressInfo).port}`;
  await page.goto(origin);
  const load = () =>
    page.evaluate(`new Promise((resolve) => {
      const script = Object.assign(document.createElement('script'), { src: '${url}/socket.io/?EIO=3&transport=polling&j=0' });
      script.onload = script.onerror = ({ type }) => resolve(type);
      document.head.append(script);
    })`);
  expect(await load()).toBe('error');
  await reload({ ...settings, cors: { origins: [origin] } });
  expect(await load()).toBe('load');
});
