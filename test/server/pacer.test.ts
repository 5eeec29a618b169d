import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Pacer } from '../../balancer/pacer.js';
import { ManualClock } from '../support/manual-clock.js';

test("clients take turns at a few chunks, and each one's oldest transfers go first", async () => {
  const pacer = new Pacer(new ManualClock());
  const resumed: string[] = [];
  const send = (client: string, startedAt: number, bytes = 2 ** 23) =>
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

test('a large transfer gives way only while another client is active', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const clock = new ManualClock();
  const pacer = new Pacer(clock);
  const goesOnAtOnce = async () => {
    const resume = vi.fn();
    pacer.noteRequest('export', clock.now());
    pacer.mayGoOn({ client: 'export', startedAt: 0, resume }, 2 ** 23);
    await nextTurn();
    const atOnce = resume.mock.calls.length > 0;
    vi.runAllTimers();
    expect(resume).toHaveBeenCalledOnce();
    return atOnce;
  };
  expect(await goesOnAtOnce()).toBe(true);
  pacer.noteRequest('ward', clock.now());
  expect(await goesOnAtOnce()).toBe(false);
  clock.advance(1000);
  expect(await goesOnAtOnce()).toBe(true);
});
