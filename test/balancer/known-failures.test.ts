// Ways in which other proxies have failed their users. The caching ones are in cache.test.ts.
import { gunzipSync } from 'node:zlib';
import { request } from 'undici';
import { expect, test } from 'vitest';
import { BALANCE, HEIGHT, RECORD, startAschPool } from '../support/asch-pool.js';
import { rawRequest, rawSocket, UPGRADE_HEADERS } from '../support/raw-http.js';

const uncached = { cache: false };

test('with nodes at 100 and 90, a polled height never falls', async () => {
  const { ask } = await startAschPool({
    nodes: 2,
    pool: uncached,
    before: ([, b]) => b!.main.lag(10),
  });
  for (let poll = 0; poll < 30; poll++) expect((await ask(HEIGHT)).json.height).toBe(100);
});

test('with nodes at 103, 100 and 100, the block at the height just read is found', async () => {
  const { ask, chain, node, b, c } = await startAschPool({
    pool: uncached,
    chain: { blockTime: 10_000 },
  });
  b.main.freeze();
  c.main.freeze();
  chain.forge(3);
  const expectServed = async (height: number) => {
    await expect.poll(async () => (await ask(HEIGHT)).json.height).toBe(height);
    for (const path of [`/api/blocks/get?height=${height}`, `/api/v2/blocks/${height}`]) {
      for (let read = 0; read < 10; read++)
        expect((await ask(path)).json.block.height).toBe(height);
    }
  };
  await expect.poll(() => node('a').height).toBe(103);
  await expectServed(100);
  b.heal();
  await expectServed(103);
});

test('with nodes at 100, 100 and 9,000,000, the honest two serve until the third recovers', async () => {
  const { c, answerers, served } = await startAschPool({
    before: ([, , c]) => c!.main.freeze(9e6),
  });
  expect(await answerers(BALANCE)).not.toContain('c');
  expect(served()).toBe(100);
  c.heal();
  await expect.poll(() => answerers(BALANCE)).toContain('c');
});

test('a node that is starting has no height, rather than height 0', async () => {
  const { node } = await startAschPool({ before: ([a]) => (a!.faults = { booting: true }) });
  expect(node('a')).toMatchObject({ state: 'booting', height: null });
});

test('a node that syncs for a moment is out while that lasts, and back at once', async () => {
  const { a, stateOf, answerers } = await startAschPool();
  a.faults = { syncing: true };
  await expect.poll(() => stateOf('a')).toBe('syncing');
  expect(await answerers(BALANCE)).not.toContain('a');
  a.heal();
  await expect.poll(() => stateOf('a')).not.toBe('syncing');
  expect(stateOf('a')).toBe('healthy');
});

test('service resumes by itself after every node has failed', async () => {
  const { nodes, ask, admin } = await startAschPool();
  await Promise.all(nodes.map((node) => node.stop()));
  expect((await ask(BALANCE)).status).toBe(503);
  await expect.poll(async () => (await fetch(`${admin}/readyz`)).status).toBe(503);
  await Promise.all(nodes.map((node) => node.start()));
  await expect.poll(async () => (await ask(BALANCE)).status).toBe(200);
});

test('a valid error with HTTP 500 is passed through, and the node is not blamed', async () => {
  const { ask, arrivals, stateOf } = await startAschPool({ nodes: 1 });
  for (let read = 0; read < 12; read++) {
    const { status, json } = await ask('/api/blocks/nope');
    expect([status, json.error]).toEqual([500, 'API endpoint not found']);
  }
  expect(arrivals('nope')).toHaveLength(12);
  expect(stateOf('a')).toBe('healthy');
});

test.each(['html', 'cut-off'] as const)('HTTP 200 with %s is failed over', async (answer) => {
  const { a, b, answerers } = await startAschPool();
  a.faults = b.faults = { answer, only: /getBalance/ };
  expect(await answerers(BALANCE)).toEqual(['c']);
});

test.each(['drop', 'html'] as const)('a write answered by %s is not replayed', async (answer) => {
  const { nodes, ask, arrivals } = await startAschPool();
  for (const node of nodes) node.faults = { answer, only: /^PUT/ };
  const json = { secret: 'a b c', fee: 10000000, type: 1, args: [7, 'A1'] };
  const reply = await ask('/api/transactions', { method: 'PUT', json });
  expect([reply.status, reply.json.success]).toEqual([502, false]);
  expect(reply.json.error).toMatch(/outcome of this write is unknown/);
  expect(arrivals('/api/transactions')).toHaveLength(1);
});

test('a read on a socket that the only node has just closed is retried', async () => {
  const { a, ask } = await startAschPool({ nodes: 1, chain: { blockTime: 10_000 } });
  for (let round = 0; round < 10; round++) {
    let hasReset = false;
    const once = {
      test: (line: string) => line.includes('getBalance') && !hasReset && (hasReset = true),
    };
    a.faults = { answer: 'reset', only: once as RegExp };
    expect([(await ask(BALANCE)).status, hasReset]).toEqual([200, true]);
  }
});

test('pooled sockets are closed by the balancer, for a node that would keep them', async () => {
  const { a, ask } = await startAschPool({
    nodes: 1,
    node: { idleTimeoutMs: 60_000, queryMs: 200 },
  });
  await Promise.all(Array.from({ length: 20 }, () => ask(RECORD)));
  expect(a.connections.size).toBeGreaterThan(10);
  await expect.poll(() => a.connections.size).toBeLessThan(8);
});

test.each(['gzip, br', 'br', 'gzip;q=0'])('body and headers agree for %s', async (accepted) => {
  const { url } = await startAschPool();
  const { headers, body } = await request(`${url}/api/chains/records/export?bytes=200000`, {
    headers: { 'accept-encoding': accepted },
  });
  const bytes = Buffer.from(await body.arrayBuffer());
  expect(headers['content-encoding']).toBe(accepted === 'gzip, br' ? 'gzip' : undefined);
  expect(Number(headers['content-length'] ?? bytes.length)).toBe(bytes.length);
  const text = String(headers['content-encoding'] ? gunzipSync(bytes) : bytes);
  expect([JSON.parse(text).success, text.length >= 200_000]).toEqual([true, true]);
});

test('a client that hangs up cancels its attempt, frees its slot and blames no node', async () => {
  const { ask, arrivals, node } = await startAschPool({ nodes: 1, node: { queryMs: 20_000 } });
  const leave = new AbortController();
  const reads = Array.from({ length: 8 }, () => ask(RECORD, { signal: leave.signal }));
  await expect.poll(() => arrivals('patient').length).toBe(8);
  leave.abort();
  await Promise.allSettled(reads);
  await expect.poll(() => arrivals('patient').every(({ abandoned }) => abandoned)).toBe(true);
  expect(node('a')).toMatchObject({ inFlight: 0, ledgers: { records: { state: 'healthy' } } });
});

test('a refused upgrade is relayed, and both sockets are closed', async () => {
  const { a, url, node } = await startAschPool({ nodes: 1 });
  a.faults = { refuseUpgrades: true };
  const line = 'GET /socket.io/?EIO=3&transport=websocket';
  const replies = await Promise.all(
    Array.from({ length: 20 }, () => rawRequest(url, line, UPGRADE_HEADERS)),
  );
  expect(replies.map(({ status }) => status)).toEqual(Array(20).fill(404));
  await expect.poll(() => node('a').sessions).toBe(0);
  await expect.poll(() => a.connections.size).toBeLessThan(10);
});

test('the process lives when clients reset sockets that are waiting', async () => {
  const { url, ask, balancer } = await startAschPool({ node: { queryMs: 5000 } });
  const heads = [
    `GET ${RECORD} HTTP/1.1\r\nhost: x`,
    `GET ${BALANCE} HTTP/1.1\r\nhost: x\r\nx-chainvane-min-height: 999`,
    'PUT /api/transactions HTTP/1.1\r\nhost: x\r\ncontent-length: 100',
    `GET /socket.io/?EIO=3&transport=websocket HTTP/1.1\r\nhost: x\r\n${UPGRADE_HEADERS.join('\r\n')}`,
  ];
  for (const head of heads) {
    const { socket } = await rawSocket(url);
    await new Promise((written) => socket.write(`${head}\r\n\r\n`, written));
    await ask(HEIGHT);
    socket.resetAndDestroy();
  }
  await expect.poll(() => balancer.gateway.inFlight).toBe(0);
  expect((await ask(BALANCE)).status).toBe(200);
});
