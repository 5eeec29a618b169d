import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { jsonRpc } from '../../balancer/index.js';
import { concatInTurns } from '../../balancer/proxy/concat-in-turns.js';
import { workCall } from '../../bench/isolation/work-node.js';
import { poolOf } from '../support/balancer.js';
import { rawSocket } from '../support/raw-http.js';
import { MB, openSocket, rawHead, rawPost, startWorkPool, write } from './work-pool.js';

test('large pieces are joined over many turns of the event loop, one body after another', async () => {
  const pieces = [Buffer.from('['), Buffer.alloc(5 * MB + 7, 'abc'), Buffer.from(']')];
  let turn = 0;
  let counter = setImmediate(function count() {
    turn++;
    counter = setImmediate(count);
  });
  onTestFinished(() => clearImmediate(counter));
  const join = async () => ({ body: await concatInTurns(pieces), turn });
  const [first, second] = await Promise.all([join(), join()]);
  expect(second.body.equals(Buffer.concat(pieces))).toBe(true);
  expect(Math.min(first.turn, second.turn - first.turn)).toBeGreaterThanOrEqual(4);
});

test('a read of many megabytes is judged by its ends, and a cut-off one is a fault', () => {
  const request = { method: 'POST', url: '/', headers: {}, body: undefined };
  const rpc = { id: '7', version: '2.0', method: 'a', params: [], namedParams: undefined } as const;
  const call = jsonRpc.rpcCall(rpc, request, 'read', 'a');
  const judge = (text: string) => {
    let seen = '';
    const answer = { status: 200, headers: [], body: Buffer.from(text) };
    const verdict = jsonRpc.judgeRpc(call, answer, ({ result = '' }) => {
      seen = result;
      return { outcome: 'good' };
    });
    return [verdict.outcome, seen.slice(0, 9), seen.length < MB, verdict.answer !== undefined];
  };
  const list = `[${'{"id":1},'.repeat(MB / 2)}{"id":1}]`;
  for (const text of [`{"id":7,"result":${list}}\n`, `{"result":${list},"error":null,"id":7}`]) {
    expect(judge(text)).toEqual(['good', '[{"id":1}', true, false]);
    for (let cut = 2; cut < 40; cut++) expect(judge(text.slice(0, -cut))[0]).toBe('node-fault');
  }
});

test('a batch whose answers are too large together is asked for in parts, and comes whole', async () => {
  const { post, calls, settled } = await startWorkPool({}, { cache: false });
  const batch = () => Array.from({ length: 8 }, (_, id) => workCall({ bytes: 9 * MB }, id));
  const { json } = await post(batch(), { 'accept-encoding': 'identity' });
  const sizes = json.map(({ id, result }: { id: number; result?: string }) => [id, result?.length]);
  expect(sizes).toEqual(batch().map(({ id }) => [id, 9 * MB + 2]));
  expect(calls('eth_call').length).toBeLessThanOrEqual(4 * 8);
  await settled();
});

test("one large answer does not push everyone's out of the cache", async () => {
  const { post, calls } = await startWorkPool({}, { cache: '4MB' });
  const small = workCall();
  await post(small);
  await post([workCall({ bytes: 4 * MB - 5000 })]);
  await post(small);
  expect(calls('eth_call')).toHaveLength(2);
});

test('a client whose transfers are backed up waits with its reads, past the queue timeout', async () => {
  const pool = await startWorkPool({}, { timeouts: { queue: '50ms' } });
  const backlog = vi.spyOn(pool.balancer.gateway.pacer, 'backlogOf').mockReturnValue(8);
  const release = pool.hold('eth_call');
  const replies = Array.from({ length: 40 }, () => pool.post(workCall()));
  await expect.poll(() => pool.balancer.pools[0]!.slots.byClient()[0]?.waiting).toBe(16);
  expect((await pool.post(write())).json).toHaveProperty('result');
  await new Promise((resolve) => setTimeout(resolve, 100));
  backlog.mockRestore();
  release();
  for (const { json } of await Promise.all(replies)) expect(json).toHaveProperty('result');
});

test("an unread reply counts the kernel's send buffer against its client", async () => {
  const { url, memory } = await startWorkPool();
  const { socket } = await rawSocket(url);
  socket.pause().write(rawPost(workCall({ bytes: 40 * MB })));
  await expect.poll(() => memory.used).toBeGreaterThan(2 * MB);
});

test('gzipped uploads and WebSocket messages are paced by their full size', async () => {
  const { ask, url, balancer } = await startWorkPool();
  const { mock } = vi.spyOn(balancer.gateway.pacer, 'mayGoOn');
  const paced = () => mock.calls.splice(0).reduce((sum, [, bytes]) => sum + bytes, 0);
  const body = gzipSync(JSON.stringify(workCall({ upload: 6 * MB })));
  const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' };
  expect((await ask('/', { method: 'POST', body, headers })).json).toHaveProperty('result');
  expect(paced()).toBeGreaterThan(5 * MB);
  const socket = await openSocket(url);
  expect(await socket.ask(workCall({ upload: 6 * MB }))).toHaveProperty('result');
  expect(paced()).toBeGreaterThan(5 * MB);
});

test('an empty body is empty however its length is spelt', async () => {
  const { socket, received } = await rawSocket((await startWorkPool()).url);
  socket.write(rawHead('content-length: 00\r\n'));
  await expect.poll(received).toContain('not JSON');
});

test.each(['its length', 'closing'])(
  'a paced answer that a node ends by %s, and then closes, comes whole',
  async (ending) => {
    const { workNode, reload, post, settings, balancer } = await startWorkPool();
    const relay = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      const text = await (await fetch(workNode.url, { method: 'POST', body })).text();
      const length = ending === 'closing' ? '' : `content-length: ${text.length}\r\n`;
      const head = `HTTP/1.1 200 OK\r\ncontent-type: application/json\r\nconnection: close\r\n`;
      response.socket!.end(`${head}${length}\r\n${text}`);
    }).listen(0, '127.0.0.1');
    onTestFinished(() => void relay.close());
    await once(relay, 'listening');
    const url = `http://127.0.0.1:${(relay.address() as AddressInfo).port}`;
    await reload({ ...settings, pools: { main: poolOf([{ name: 'a', url }], { chain: 'evm' }) } });
    for (const bytes of [200_000, 450_000, 900_000, 3 * MB]) {
      balancer.gateway.pacer.noteRequest('another client', balancer.clock.now());
      const replies = await Promise.all([1, 2, 3, 4].map(() => post(workCall({ bytes }))));
      for (const { json } of replies) expect(json.result?.length).toBe(bytes + 2);
    }
  },
);

test('a stream that its node breaks is reported as cut off, and one that its reader leaves is not', async () => {
  const { url, workNode, balancer, memory, settled } = await startWorkPool();
  const outcomes: string[] = [];
  balancer.observers.push({ finished: ({ outcome }) => outcomes.push(outcome) });
  const download = async () => {
    const { socket } = await rawSocket(url);
    socket.pause().write(rawPost(workCall({ bytes: 60 * MB })));
    await expect.poll(() => memory.used).toBeGreaterThan(2 * MB);
    return socket;
  };
  (await download()).destroy();
  await settled();
  const socket = await download();
  workNode.stop();
  socket.resume();
  await expect.poll(() => outcomes).toEqual(['good', 'good', 'cut-off']);
});
