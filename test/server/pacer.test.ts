import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Pacer } from '../../balancer/pacer.js';

test("clients take turns at a few chunks, and each one's oldest transfers go first", async () => {
  const pacer = new Pacer();
  const resumed: string[] = [];
  const send = (client: string, startedAt: number, bytes = 2 ** 20) =>
    pacer.mayGoOn({ client, startedAt, resume: () => resumed.push(client + startedAt) }, bytes);
  expect(send('a', 0, 1000)).toBe(true);
  for (const startedAt of [5, 1, 4, 2, 3]) expect(send('a', startedAt)).toBe(false);
  send('b', 9);
  await nextTurn();
  expect(resumed).toEqual(['a1', 'b9', 'a2', 'a3']);
  await nextTurn();
  expect(resumed.slice(4)).toEqual(['a4', 'a5']);
  expect(send('b', 9, 1000)).toBe(true);
});
