import { once } from 'node:events';
import io from 'socket.io-client';
import { expect, onTestFinished, test } from 'vitest';
import { BALANCE, startAschPool } from '../support/asch-pool.js';
import { rawRequest, UPGRADE_HEADERS } from '../support/raw-http.js';

test.each([[['polling']], [['polling', 'websocket']], [['websocket']]])(
  'socket.io clients get events over %j',
  async (transports) => {
    const { url, nodes, node } = await startAschPool();
    const clients = Array.from({ length: 6 }, () =>
      io(url, { transports, forceNew: true, reconnection: false }),
    );
    onTestFinished(() => clients.forEach((client) => client.close()));
    await Promise.all(clients.map((client) => once(client, 'connect')));
    await expect
      .poll(() => clients.map((client) => client.io.engine.transport.name))
      .toEqual(Array(6).fill(transports.at(-1)));

    for (let round = 0; round < 3; round++) {
      const heard = Promise.all(clients.map((client) => once(client, 'blocks/change')));
      for (const each of nodes) each.socketIo.emit('blocks/change', {});
      expect(await heard).toHaveLength(6);
    }
    for (const client of clients) client.close();
    await expect.poll(() => nodes.map(({ name }) => node(name).sessions)).toEqual([0, 0, 0]);
  },
);

test("an unknown session gets socket.io's own error", async () => {
  const { ask } = await startAschPool();
  const { status, json } = await ask('/socket.io/?EIO=3&transport=polling&sid=unknown');
  expect([status, json]).toEqual([400, { code: 1, message: 'Session ID unknown' }]);
});

test('an upgrade cannot reach a ledger or a denied route unjudged', async () => {
  const { url, arrivals } = await startAschPool();
  for (const path of [BALANCE, '/api/delegates/forging/enableAll']) {
    expect((await rawRequest(url, `GET ${path}`, UPGRADE_HEADERS)).status).toBe(403);
  }
  expect([...arrivals('enableAll'), ...arrivals('getBalance')]).toEqual([]);
});

test('a client that offers h2c gets an ordinary answer', async () => {
  const { url } = await startAschPool();
  const offer = [
    'connection: close, Upgrade, HTTP2-Settings',
    'upgrade: h2c',
    'http2-settings: AAMAAABk',
  ];
  expect((await rawRequest(url, `GET ${BALANCE}`, offer)).text).toMatch(/200 OK.*"balance"/s);
});
