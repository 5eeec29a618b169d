import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import type { NodeClient } from '../../src/chains/adapter.js';
import { watchHeads } from '../../src/chains/evm/watch-heads.js';
import { ManualClock } from '../support/manual-clock.js';
import { startAnvil } from './anvil.js';

test('a node announces its blocks, and a silent socket is replaced', async () => {
  const anvil = await startAnvil('a', 0);
  const clock = new ManualClock();
  const [hint, openSocket] = [vi.fn(), vi.fn(() => new WebSocket(anvil.socketUrl))];
  onTestFinished(watchHeads({ openSocket } as unknown as NodeClient, clock, hint));
  const hints = () => hint.mock.calls.length;
  await expect.poll(hints).toBe(1);
  await anvil.mine();
  await expect.poll(hints).toBe(2);
  await expect.poll(() => (clock.advance(60_000), openSocket.mock.calls.length)).toBe(2);
  await expect.poll(hints).toBe(3);
});

test('a socket that never says anything is replaced too', async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  const clock = new ManualClock();
  const url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const openSocket = vi.fn(() => new WebSocket(url));
  onTestFinished(watchHeads({ openSocket } as unknown as NodeClient, clock, () => {}));
  await expect.poll(() => (clock.advance(60_000), openSocket.mock.calls.length)).toBeGreaterThan(1);
});
