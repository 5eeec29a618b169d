import { once } from 'node:events';
import { connect } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { workCall } from '../../bench/isolation/work-node.js';
import { rawSocket } from '../support/raw-http.js';
import { MB, openSocket, rawHead, rawPost, startWorkPool, write } from './work-pool.js';

type Pool = Awaited<ReturnType<typeof startWorkPool>>;

const SMALL_BUDGET = { memory: '128MB' };
const JSON_TYPE = { 'content-type': 'application/json' };

/** Clients that each send `text`, and read nothing. */
function greedy(url: string, count: number, text: () => string) {
  return Promise.all(
    Array.from({ length: count }, async () => {
      const client = await rawSocket(url);
      client.socket.pause().write(text());
      return client;
    }),
  );
}

/** It shares the greedy client's address, which is the harder case. */
async function expectOthersServed({ post, memory }: Pool) {
  for (const request of [workCall(), write(), workCall()]) {
    expect((await post(request)).json).toHaveProperty('result');
  }
  expect(memory.used).toBeLessThan(memory.limit);
}

test('unread downloads, more than the node has slots, leave others served', async () => {
  const pool = await startWorkPool(
    { limits: { stallTime: '5m' } },
    { maxInFlight: 8, timeouts: { queue: '20s' } },
  );
  await greedy(pool.url, 24, () => rawPost(workCall({ bytes: 12 * MB })));
  await expect.poll(() => pool.calls('eth_call').length).toBeGreaterThanOrEqual(8);
  await expectOthersServed(pool);
});

test('a reader that stops is cut off, whether its reply is streamed or whole', async () => {
  const pool = await startWorkPool({ limits: { stallTime: '300ms' } });
  for (const request of [workCall({ bytes: 12 * MB }), [workCall({ bytes: 12 * MB })]]) {
    await greedy(pool.url, 1, () => rawPost(request));
  }
  await expect.poll(() => pool.calls('eth_call')).toHaveLength(2);
  await pool.settled();
});

test('32 unfinished uploads leave others served, and are cut off', async () => {
  const pool = await startWorkPool({ limits: { ...SMALL_BUDGET, stallTime: '2s' } });
  const start = `${rawHead(`content-length: ${8 * MB}\r\n`)}"${'0'.repeat(MB)}`;
  const clients = await greedy(pool.url, 32, () => start);
  await expect.poll(() => pool.memory.used).toBeGreaterThan(16 * MB);
  await expectOthersServed(pool);
  expect((await pool.post(workCall({ upload: MB }))).json).toHaveProperty('result');

  await pool.settled();
  for (const { socket } of clients) socket.resume();
  const statuses = () => new Set(clients.map(({ received }) => received().slice(9, 12)));
  await expect.poll(statuses).toEqual(new Set(['408', '429']));
});

test('uploads past the share wait for room, and are refused only if none comes', async () => {
  const pool = await startWorkPool({ limits: { memory: '20MB', body: '2MB' } });
  const release = pool.hold('eth_call');
  const upload = () => pool.post(workCall({ upload: 1_900_000 }));
  const first = upload();
  await expect.poll(() => pool.calls('eth_call')).toHaveLength(1);
  const refused = await upload();
  expect([refused.status, refused.headers.get('retry-after')]).toEqual([429, '1']);
  expect(refused.text).toContain('share of the memory');

  const second = upload();
  await expect.poll(() => pool.balancer.gateway.inFlight).toBe(2);
  release();
  expect([(await first).status, (await second).status]).toEqual([200, 200]);
  await pool.settled();
});

test('pipelined requests take turns, hold one answer, and are freed when their client leaves', async () => {
  const pool = await startWorkPool();
  const burst = Array.from({ length: 200 }, () => rawPost(workCall({ bytes: 900_000 })));
  const [client] = await greedy(pool.url, 1, () => burst.join(''));
  await expect.poll(() => pool.calls('eth_call').length).toBeGreaterThan(0);
  await expectOthersServed(pool);
  expect(pool.calls('eth_call').length).toBeLessThan(30);
  client!.socket.destroy();
  await pool.settled();
});

test('a long pipeline that is read gets every reply, in order', async () => {
  const pool = await startWorkPool({ limits: SMALL_BUDGET });
  const ids = Array.from({ length: 1000 }, (_, id) => id);
  const { socket, received } = await rawSocket(pool.url);
  socket.write(ids.map((id) => rawPost(workCall({}, id))).join(''));
  const answered = () => [...received().matchAll(/"id":(\d+)/g)].map(([, id]) => Number(id));
  await expect.poll(() => answered().length, { timeout: 50_000 }).toBe(ids.length);
  expect(answered()).toEqual(ids);
  await pool.settled();
});

test('batches on an unread WebSocket stay within the budget, and it is cut off', async () => {
  const pool = await startWorkPool({ limits: { ...SMALL_BUDGET, stallTime: '1s' } });
  const { socket, send } = await openSocket(pool.url);
  socket.pause();
  let peak = 0;
  pool.hooks.result = () => void (peak = Math.max(peak, pool.memory.used));
  for (let batch = 0; batch < 20; batch++) {
    send(Array.from({ length: 10 }, (_, id) => workCall({ bytes: 900_000 }, id)));
  }
  await expect.poll(() => peak).toBeGreaterThan(0);
  await expectOthersServed(pool);
  await pool.settled();
  expect(peak).toBeLessThan(pool.memory.limit);
});

test('a WebSocket client that reads gets more at once than its share could hold', async () => {
  const pool = await startWorkPool({ limits: SMALL_BUDGET });
  const { send, messages } = await openSocket(pool.url);
  for (let id = 0; id < 40; id++) send(workCall({ bytes: 2 * MB }, id));
  await expect.poll(() => messages.length, { timeout: 50_000 }).toBe(40);
  expect(messages.filter(({ error }) => error)).toEqual([]);
});

test('unfinished WebSocket messages count, and past the share their sockets are closed', async () => {
  const pool = await startWorkPool({ limits: { memory: '20MB', body: '2MB' } });
  const clients = await Promise.all(Array.from({ length: 24 }, () => openSocket(pool.url)));
  for (const { socket } of clients) socket.send(Buffer.alloc(MB), { fin: false });
  await expect.poll(() => pool.balancer.gateway.sockets.size).toBeLessThan(10);
  await expectOthersServed(pool);
});

test('a body in one-byte chunks costs about its size, and arrives whole', async () => {
  const pool = await startWorkPool();
  const release = pool.hold('eth_call');
  const request = workCall({ upload: 200_000 });
  const chunks = [...JSON.stringify(request)].map((byte) => `1\r\n${byte}\r\n`).join('');
  const { socket, received } = await rawSocket(pool.url);
  socket.write(`${rawHead('transfer-encoding: chunked\r\n')}${chunks}0\r\n\r\n`);
  await expect.poll(() => pool.calls('eth_call')[0]?.params?.[0]).toEqual(request.params![0]);
  expect(pool.memory.used).toBeGreaterThan(200_000);
  expect(pool.memory.used).toBeLessThan(2 * MB);
  release();
  await expect.poll(received).toContain('"result"');
});

test.each([
  ['deep', '['.repeat(1000), 'nested too deeply'],
  ['wide', `[${'{},'.repeat(200_000)}`, 'too many values'],
])('%s JSON is refused before the rest of it has been sent', async (_, start, message) => {
  const pool = await startWorkPool();
  const { socket, received } = await rawSocket(pool.url);
  socket.write(rawHead(`content-length: ${8 * MB}\r\n`) + start);
  await expect.poll(received).toContain(message);
  await pool.settled();

  const { socket: webSocket, messages } = await openSocket(pool.url);
  webSocket.send(start.padEnd(MB));
  await expect.poll(() => messages[0]?.error.message).toContain(message);
});

test('a gzip body is inflated within the size limit', async () => {
  const { ask, calls, settled } = await startWorkPool({ limits: { body: '1MB' } });
  const send = (body: Buffer, encoding = 'gzip') =>
    ask('/', { method: 'POST', body, headers: { ...JSON_TYPE, 'content-encoding': encoding } });
  const zipped = gzipSync(JSON.stringify(workCall({ upload: 100_000 })));
  expect((await send(zipped)).json).toHaveProperty('result');
  expect(calls('eth_call')[0]!.headers).not.toHaveProperty('content-encoding');

  expect((await send(gzipSync(Buffer.alloc(60 * MB, ' ')))).text).toContain('size limit');
  expect((await send(zipped.subarray(0, 100))).text).toContain('Content-Encoding');
  expect((await send(zipped, 'br')).text).toContain('gzip or deflate');
  expect(calls('eth_call')).toHaveLength(1);
  await settled();
});

test('large replies are compressed for a client that accepts it, whole or streamed', async () => {
  const { post, settled } = await startWorkPool();
  for (const [bytes, accepted, encoding] of [
    [100, 'gzip', null],
    [100_000, 'br, gzip', 'gzip'],
    [3 * MB, 'gzip', 'gzip'],
    [100_000, 'gzip;q=0, identity', null],
  ] as const) {
    const { headers, json } = await post(workCall({ bytes }), { 'accept-encoding': accepted });
    expect([headers.get('content-encoding'), json.result.length]).toEqual([encoding, bytes + 2]);
  }
  await settled();
});

test('at the connection limit, the address that has the most gives way', async () => {
  const { url } = await startWorkPool({ limits: { connections: 4 } });
  const idle = [];
  for (let count = 0; count < 4; count++) idle.push(await rawSocket(url));
  const port = Number(new URL(url).port);
  const other = connect({ port, host: '127.0.0.1', localAddress: '127.0.0.2' });
  onTestFinished(() => void other.destroy());
  other.write(rawPost(workCall()));
  expect(String(await once(other, 'data'))).toContain('200 OK');
  await idle[0]!.closed;
});
