import { expect, it } from 'vitest';
import { planHours, quietestWindow, type PoolForecast } from '../../src/plan/capacity-plan.js';
import { requestCost } from '../../src/plan/request-cost.js';
import { HOUR_MS } from '../../src/plan/slots.js';
import { noise, seriesOf } from './support.js';

function nodeWith(rateAt: (hour: number) => number, ownLoad: (hour: number) => number) {
  const rate = seriesOf(72, rateAt);
  const own = seriesOf(72, ownLoad);
  const cpu = rate.map((requests, slot) => own[slot] + (0.02 * requests) / 4);
  return { cores: 4, rate, cpu, busy: rate.map((requests) => 0.03 * requests) };
}

it('learns what a request costs, though a backup runs while traffic is low', () => {
  const [jitter, night] = [noise(0.2), (hour: number) => hour % 24 < 6];
  const node = nodeWith(
    (hour) => jitter(60 - 40 * Math.cos(((hour - 3) * Math.PI) / 12)),
    (hour) => (night(hour) ? 0.6 : 0.1),
  );
  expect(requestCost([node]) / 0.02).toBeCloseTo(1, 1);
});

it("does not blame a trickle of requests for a busy host's CPU", () => {
  const jitter = noise(0.2);
  expect(
    requestCost([
      nodeWith(
        () => jitter(0.01),
        () => jitter(0.5),
      ),
    ]),
  ).toBeCloseTo(0.03);
  expect(
    requestCost([
      nodeWith(
        () => 0,
        () => 0.5,
      ),
    ]),
  ).toBeUndefined();
});

const forecastOf = (highs: number[], nodes: Record<string, [number, number[]]>): PoolForecast => ({
  from: 0,
  demand: highs.map((high) => ({ expected: high, high, forecaster: 'regression' })),
  knowsDailyCycle: true,
  cost: 0.01,
  nodes: new Map(
    Object.entries(nodes).map(([name, [cores, ownLoad]]) => [name, { cores, ownLoad }]),
  ),
});
const sizing = { maxCpu: 0.75 };

it('judges the loss of the strongest node, and counts what its own work takes', () => {
  const forecast = forecastOf([90, 110, 290, 290], {
    a: [4, [0.25, 0.25, 0.25, 0.5]],
    b: [1, [0.25, 0.25, 0.25, 0.25]],
    c: [1, [0.25, 0.25, 0.25, 0.25]],
  });
  expect(planHours(forecast, ['a', 'b', 'c'], sizing)).toMatchObject([
    { capacity: 300, nodesNeeded: 1, survivesLoss: true },
    { capacity: 300, nodesNeeded: 2, survivesLoss: false },
    { capacity: 300, nodesNeeded: 3, survivesLoss: false },
    { capacity: 200, nodesNeeded: 5, survivesLoss: false },
  ]);
});

it('takes a node with no agent for a typical one, and guesses nothing without any', () => {
  const one = forecastOf([0], { a: [1, [0.25]] });
  expect(planHours(one, ['a', 'b'], sizing)).toMatchObject([{ capacity: 100, nodesNeeded: 1 }]);
  expect(planHours(one, ['a'], sizing)).toMatchObject([{ survivesLoss: false }]);
  expect(planHours(one, [], sizing)).toMatchObject([{ capacity: 0, nodesNeeded: 1 }]);
  const none = forecastOf([120], {});
  expect(planHours(none, ['a'], sizing)).toMatchObject([{ capacity: null, nodesNeeded: null }]);
  expect(planHours(none, ['a'], { ...sizing, nodeCapacity: 50 })).toMatchObject([
    { capacity: 50, nodesNeeded: 3 },
  ]);
});

it('finds the quietest window of any length, away from a backup', () => {
  const forecast = forecastOf([10, 50, 20, 20, 5], { a: [1, [0, 0, 0, 0, 0.7]] });
  const hours = planHours(forecast, ['a'], sizing);
  expect(quietestWindow(hours, 1)).toEqual({ from: 0, to: HOUR_MS });
  expect(quietestWindow(hours, 2)).toEqual({ from: 2 * HOUR_MS, to: 4 * HOUR_MS });
  expect(quietestWindow([], 1)).toBeNull();
});
