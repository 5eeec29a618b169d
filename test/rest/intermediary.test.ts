import { get, type IncomingMessage, type ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { cosmosApi } from '../../bench/mock-nodes/cosmos-api.js';
import { examplePool } from '../../bench/mock-nodes/example-pool.js';
import { startMockPool } from '../evm/mock-pool.js';

const PATH = '/cosmos/bank/v1beta1/balances/cosmos1a';

/** What RFC 9110 asks of an intermediary, before a node that `meddle` can make odd. */
async function start(meddle: (response: ServerResponse, nodeUrl: string) => object | void) {
  const pool = await startMockPool(cosmosApi, [0], { ...examplePool('cosmos.yaml'), nodes: {} });
  const node = pool.nodes[0]!;
  let changes: object | void;
  node.server.prependListener('request', ({ url }, response) => {
    if (url === PATH) changes = meddle(response, node.url);
  });
  node.api = (asked) => ({ ...cosmosApi(asked, node), ...(asked.url === PATH ? changes : {}) });
  return pool;
}

test("a redirect to the node's own address points at the balancer", async () => {
  const { url } = await start((_, nodeUrl) => ({
    status: 301,
    headers: { location: `${nodeUrl}/moved?a=1` },
  }));
  const { status, headers } = await fetch(url + PATH, { redirect: 'manual' });
  expect([status, new URL(headers.get('location')!, url).href]).toEqual([301, `${url}/moved?a=1`]);
});

test('a 304 that gives a length is passed on', async () => {
  const { ask } = await start(() => ({
    status: 304,
    headers: { 'content-length': '57' },
    body: '',
  }));
  for (let round = 0; round < 2; round++) {
    expect((await ask(PATH, { headers: { 'if-none-match': '"a"' } })).status).toBe(304);
  }
});

test('a 100 that nobody asked for is skipped', async () => {
  const { ask } = await start((response) => response.writeContinue());
  expect((await ask(PATH)).json.balances).toHaveLength(1);
});

test('a header that Connection names goes no further, in either direction', async () => {
  const { url, seen } = await start(() => ({
    headers: { connection: 'x-hop', 'x-hop': '1', 'x-end': '1' },
  }));
  const response = await new Promise<IncomingMessage>((resolve) =>
    get(url + PATH, { headers: { connection: 'x-hop', 'x-hop': '1', 'x-end': '1' } }, resolve),
  );
  for (const { headers } of [response.resume(), seen[0]!]) {
    expect([headers['x-hop'], headers['x-end']]).toEqual([undefined, '1']);
  }
});
