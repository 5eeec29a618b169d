import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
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
