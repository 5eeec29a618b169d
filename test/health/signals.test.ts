import { expect, test } from 'vitest';
import { shareCpuPerWork } from '../../balancer/health/own-traffic.js';
import { residualLoad } from '../../src/residual-load.js';
import { ManualClock } from '../support/manual-clock.js';
import { cpuForecast, trackedNode } from './tracked-node.js';

const IDLE = residualLoad(0, 0.4);

test('a sample is published with its own forecast, never with the one before', () => {
  const a = trackedNode().sample(0.05).predict();
  const before = a.node.health.signals;
  a.sample(0.95);
  expect(a.node.health.signals).toEqual(before);

  a.predict();
  const { sample, forecast, capacity } = a.node.health.signals;
  expect([sample?.cpu, forecast[0]]).toEqual([0.95, sample?.residual]);
  expect(capacity?.meanSpeed(0, 20)).toBeCloseTo(0.05);
  expect(before.sample?.cpu).toBe(0.05);
});

test('a sample whose forecast is late is published with its own value', () => {
  const clock = new ManualClock();
  const a = trackedNode({ clock }).sample(0.05).predict().sample(0.95);
  clock.advance(400);
  expect(a.tracker.isOverdue()).toBe(true);
  a.publish();
  expect(a.node.health.signals).toMatchObject({ sample: { cpu: 0.95 }, forecaster: 'last-value' });
  expect(a.node.health.signals.capacity?.meanSpeed(400, 20)).toBeCloseTo(0.05);
});

test('our own traffic is taken out, even while a long request is still running', () => {
  const clock = new ManualClock();
  const a = trackedNode({ clock, cores: 2 }).sample(0);
  a.node.load.begin(3000, 0);
  a.node.load.workDone += 600;
  clock.advance(1000);
  a.sample(0.8).predict();
  expect(a.node.health.signals.busy).toBeCloseTo(0);
  expect(a.node.health.signals.sample?.available).toBeCloseTo(IDLE);
  expect(a.node.health.signals.forecast[0]).toBeCloseTo(residualLoad(0.8, 0.4));
});

test('time that requests spend off the CPU does not hide other work', () => {
  const clock = new ManualClock();
  const [idle, busy] = [trackedNode({ clock }), trackedNode({ clock })];
  for (let second = 0; second < 5; second++) {
    for (const { node } of [idle, busy]) node.load.workDone += 0.8 * 4000;
    clock.advance(1000);
    idle.sample(0.2).predict();
    busy.sample(0.7).predict();
    shareCpuPerWork([idle.tracker, busy.tracker]);
  }
  expect(busy.node.health.signals.busy).toBeCloseTo(0.5);
});

test('a forecaster gives way where it loses to the last value, and can win its place back', () => {
  const a = trackedNode();
  for (let second = 0; second < 30; second++) a.sample(0).predict(cpuForecast(0.2, 0.2));
  expect(a.node.health.signals).toMatchObject({
    forecaster: 'last-value',
    forecast: Array(10).fill(IDLE),
    notes: [expect.stringMatching(/mine is not beating the last value/)],
    accuracy: { mae: expect.closeTo(0.16), lastValueMae: 0 },
  });

  for (let second = 0; second < 30; second++) {
    const now = second % 2;
    a.sample(now).predict(cpuForecast(1 - now, now));
  }
  expect(a.node.health.signals).toMatchObject({ forecaster: 'mine', notes: [] });
});
