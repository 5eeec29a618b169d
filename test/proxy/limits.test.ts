import { expect, test } from 'vitest';
import { RetryBudget } from '../../balancer/proxy/retry-budget.js';
import { Slots } from '../../balancer/proxy/balance/slots.js';
import { CircuitBreaker } from '../../balancer/upstream/circuit-breaker.js';
import { ManualClock } from '../support/manual-clock.js';

test('a breaker rests a node after five faults, for longer after a relapse, and eases it back', () => {
  const breaker = new CircuitBreaker();
  for (let fault = 0; fault < 4; fault++) breaker.failed(0);
  expect(breaker.isResting(0)).toBe(false);
  breaker.failed(0);
  expect([breaker.isResting(999), breaker.isResting(1000)]).toEqual([true, false]);
  breaker.failed(1000);
  expect([breaker.isResting(2999), breaker.isResting(3000)]).toEqual([true, false]);
  expect([3000, 7000, 13_000].map((now) => breaker.share(now))).toEqual([0.1, 0.5, 1]);
});

test('a budget allows its burst, and then its share of the traffic', () => {
  const budget = new RetryBudget({ perRequest: 0.25, perSecond: 1, burst: 10 });
  const allowed = Array.from({ length: 1000 }, () => (budget.earn(), budget.spend(0)));
  expect(allowed.filter(Boolean)).toHaveLength(259);
});

test('a freed slot goes by priority, and then to the client that holds fewest', () => {
  const slots = new Slots(new ManualClock());
  const share = (key: string, priority = 0) =>
    slots.shareOf({ key, config: { priority } } as never);
  const [flood, polite, ward] = [share('flood'), share('polite'), share('ward', 1)];
  const served: string[] = [];
  for (let slot = 0; slot < 10; slot++) slots.take(flood);
  for (const client of [flood, flood, polite, ward, ward]) {
    const waiter = {
      offer: () => (slots.dequeue(client, waiter), slots.take(client), served.push(client.key) > 0),
    };
    slots.enqueue(client, waiter);
  }
  expect([slots.mayQueue(flood, 5), slots.mayQueue(share('new'), 5)]).toEqual([false, true]);
  for (let slot = 0; slot < 4; slot++) slots.free(flood, 1000, 0);
  expect(served).toEqual(['ward', 'ward', 'polite', 'flood']);
});
