import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { request } from 'undici';
import { expect, onTestFinished, test } from 'vitest';
import { BALANCE, RECORD, startAschPool } from '../support/asch-pool.js';
import { poolOf, startBalancer } from '../support/balancer.js';
import { startFleet } from '../simulator/fleet.js';

/** Stands before a node, and answers requests for `/special` by itself. */
async function intercept(target: string, special: RequestListener) {
  const server = createServer((incoming, response) => {
    if (incoming.url!.includes('special')) return special(incoming, response);
    request(target + incoming.url).then(
      ({ statusCode, headers, body }) => body.pipe(response.writeHead(statusCode, headers)),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function startIntercepted(special: RequestListener) {
  const { nodes } = await startFleet(1, { forging: 'manual' });
  const url = await intercept(nodes[0]!.url, special);
  return startBalancer({ pools: { main: poolOf([{ name: 'a', url }]) } });
}

test('a read on a node that hangs is hedged, and the loser is cancelled', async () => {
  const { nodes, ask, arrivals, balancer } = await startAschPool();
  await ask(RECORD);
  // Whichever node is asked first hangs, so only a hedge can bring an answer.
  let hasHung = false;
  const first = { test: (line: string) => line.includes('?slow') && !hasHung && (hasHung = true) };
  for (const node of nodes) node.faults = { answer: 'hang', only: first as RegExp };
  const { status, headers } = await ask(`${RECORD}?slow`);
  expect(status).toBe(200);
  expect(balancer.gateway.traces.find(headers.get('x-request-id')!)!.attempts).toMatchObject([
    { isHedge: false, result: 'cancelled' },
    { isHedge: true, result: 'good' },
  ]);
  await expect.poll(() => arrivals('?slow').filter(({ abandoned }) => abandoned)).toHaveLength(1);
  expect(arrivals('?slow')).toHaveLength(2);
});

test('without hedging, reads still leave a node that stops answering', async () => {
  const { a, answerers } = await startAschPool({
    pool: { hedge: false, timeouts: { probe: '1500ms' } },
  });
  a.faults = { answer: 'hang' };
  expect(await answerers(BALANCE)).not.toContain('a');
});

test('an attempt that outlasts its deadline gives 504, and a write an unknown outcome', async () => {
  const { a, ask } = await startAschPool({ nodes: 1, pool: { timeouts: { attempt: '200ms' } } });
  a.faults = { answer: 'hang', only: /patient|PUT/ };
  expect((await ask(RECORD)).status).toBe(504);
  expect((await ask('/api/transactions', { method: 'PUT', json: {} })).json.error).toMatch(
    /unknown/,
  );
});

test('a node that keeps failing is rested, and comes back', async () => {
  const { a, answerers, eventKinds } = await startAschPool({ nodes: 2 });
  a.faults = { answer: 'html', only: /getBalance/ };
  await expect
    .poll(async () => [await answerers(BALANCE), eventKinds()].flat())
    .toContain('resting');
  a.heal();
  await expect.poll(() => answerers(BALANCE), { timeout: 45_000 }).toContain('a');
});

test('past the cap and the queue, reads get a 503, while writes and probes keep their room', async () => {
  const { ask, arrivals, chain, served } = await startAschPool({
    nodes: 1,
    node: { queryMs: 3000 },
    pool: { maxInFlight: 4, maxQueue: 2, timeouts: { queue: '20s' } },
  });
  const statuses: number[] = [];
  const reads = Array.from({ length: 10 }, () =>
    ask(RECORD).then((reply) => (statuses.push(reply.status), reply)),
  );
  await expect.poll(() => statuses).toEqual([503, 503, 503, 503]);
  expect(arrivals('patient')).toHaveLength(4);

  const json = { secret: 'a b c', fee: 10000000, type: 1, args: [7, 'A1'] };
  expect((await ask('/api/transactions', { method: 'PUT', json })).json.success).toBe(true);
  chain.forge();
  await expect.poll(() => served()).toBe(101);
  expect(statuses).toHaveLength(4);

  const refused = (await Promise.all(reads)).filter(({ status }) => status !== 200);
  expect(refused.map(({ headers }) => headers.get('retry-after'))).toEqual(['1', '1', '1', '1']);
});

test('a backup serves only when no other node can, with its own headers', async () => {
  const { nodes } = await startFleet(2, { forging: 'manual' });
  const [a, b] = nodes;
  const backup = {
    name: 'b',
    url: b!.url.replace('//', '//user:pass@'),
    backup: true,
    headers: { 'X-Plan': 'paid' },
  };
  const pool = { chain: 'asch', nodes: [{ name: 'a', url: a!.url }, backup] };
  const { ask, status } = await startBalancer({ pools: { main: pool } });
  const answerer = async () =>
    (await ask(BALANCE, { headers: { 'x-plan': 'free' } })).headers.get('x-sim-node');
  expect(new Set(await Promise.all(Array.from({ length: 40 }, answerer)))).toEqual(new Set(['a']));
  await a!.stop();
  expect(await answerer()).toBe('b');
  expect(b!.requests.find(({ url }) => url === BALANCE)!.headers).toMatchObject({
    'x-plan': 'paid',
    authorization: `Basic ${btoa('user:pass')}`,
  });
  expect(JSON.stringify(status())).not.toMatch(/user:|pass@|paid/);
});

test('a 429 makes the balancer back off from a backup, without ejecting it', async () => {
  const { nodes } = await startFleet(1, { forging: 'manual' });
  let calls = 0;
  const url = await intercept(nodes[0]!.url, (_, response) => {
    if (++calls === 1) response.writeHead(429, { 'retry-after': '2' });
    response.end('{"success":true,"value":1}');
  });
  const pool = { chain: 'asch', nodes: [{ name: 'a', url, backup: true }] };
  const { ask, stateOf } = await startBalancer({ pools: { main: pool } });
  expect((await ask('/api/special')).status).toBe(503);
  expect(stateOf('a')).toBe('throttled');
  expect((await ask('/api/special')).status).toBe(200);
  expect([calls, stateOf('a')]).toEqual([2, 'healthy']);
});

test('a large answer arrives whole', async () => {
  const { ask } = await startAschPool();
  const headers = { 'accept-encoding': 'identity' };
  const reply = await ask('/api/chains/records/export?bytes=5000000', { headers });
  expect(reply).toMatchObject({ status: 200, height: 60, json: { success: true } });
  expect(reply.text.length).toBeGreaterThanOrEqual(5_000_000);
});

test('a large answer is read from the node no faster than the client takes it', async () => {
  const megabyte = Buffer.alloc(2 ** 20, ' ');
  let sent = 0;
  let isBlocked = false;
  const { url, ask, node } = await startIntercepted(async (_, response) => {
    response.write('{"success":true');
    for (; sent < 200 && !response.destroyed; sent++) {
      isBlocked = !response.write(megabyte);
      if (isBlocked) await once(response, 'drain');
    }
    response.end('}');
  });
  const { body } = await request(`${url}/api/special`);
  for (let pause = 0; pause < 30; pause++) await ask(BALANCE);
  expect([isBlocked, sent < 50]).toEqual([true, true]);
  let received = 0;
  for await (const chunk of body) received += chunk.length;
  expect(received).toBe(200 * 2 ** 20 + '{"success":true}'.length);
  expect(node('a').inFlight).toBe(0);
});

test('a large answer that is cut off aborts the connection', async () => {
  let cut = () => {};
  const { url } = await startIntercepted((_, response) => {
    response.write('{"success":true');
    response.write(Buffer.alloc(3 * 2 ** 20, ' '));
    cut = () => void response.destroy();
  });
  const response = await fetch(`${url}/api/special`);
  cut();
  await expect(response.text()).rejects.toThrow();
});
