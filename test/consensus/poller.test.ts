import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { Poller, type Polled } from '../../balancer/consensus/poller.js';
import { Replica } from '../../balancer/consensus/replica.js';
import type { UpstreamNode } from '../../balancer/upstream/node.js';
import { ManualClock } from '../support/manual-clock.js';

it('spreads routine probes out again after a stall made them fall due together', async () => {
  const clock = new ManualClock();
  let probedAt: number[] = [];
  const ledger = {
    name: 'main',
    clock,
    adapter: { head: async () => (probedAt.push(clock.now()), { height: 1, id: 'one' }) },
    intervalFor: () => 1000,
    checkpoints: () => [],
    isCatchingUp: () => false,
    publish: async (change: () => void) => change(),
  } as unknown as Polled;
  const node = { name: 'a', identity: {}, identify: () => undefined } as unknown as UpstreamNode;
  for (const phase of [0, 0.25, 0.5, 0.75]) new Poller(new Replica(node), ledger, phase).probe();
  const pass = async (ms: number) => {
    clock.advance(ms);
    for (let turn = 0; turn < 3; turn++) await setImmediate();
  };
  await pass(0);
  await pass(2100);
  probedAt = [];
  for (let step = 0; step < 20; step++) await pass(50);
  expect(probedAt).toEqual([2250, 2500, 2750, 3000]);
});
