import { expect, test } from 'vitest';
import { ModelledHost } from '../../src/simulator/modelled-host.js';
import { ManualClock } from '../support/manual-clock.js';

test.each([
  { case: 'a core each', queries: 2, conditions: {}, ms: 20, cpu: 1 },
  { case: 'one core idle', queries: 1, conditions: {}, ms: 20, cpu: 0.5 },
  { case: 'shared cores', queries: 4, conditions: {}, ms: 40, cpu: 1 },
  { case: 'a busy host', queries: 1, conditions: { cpu: 0.75 }, ms: 80, cpu: 0.875 },
  { case: 'a swapping host', queries: 2, conditions: { memory: 1 }, ms: 400, cpu: 0.05 },
])('20 ms queries on two cores, with $case', async ({ queries, conditions, ms, cpu }) => {
  const clock = new ManualClock();
  const host = new ModelledHost(2, clock);
  host.set(conditions);
  let finished = 0;
  for (let index = 0; index < queries; index++) void host.work(20).then(() => finished++);
  const finishedAfter = async (wait) => {
    clock.advance(wait);
    await Promise.resolve();
    return finished;
  };
  expect(await finishedAfter(ms - 1)).toBe(0);
  expect(await finishedAfter(1)).toBe(queries);
  expect(host.sample().cpu).toBeCloseTo(cpu);
});
