import { NodeTracker } from '../../balancer/health/node-tracker.js';
import { NodeLoad } from '../../balancer/upstream/node-load.js';
import type { Assessment } from '../../src/health/module.js';
import { DEFAULT_WEIGHTS, residualLoad } from '../../src/residual-load.js';
import { ManualClock } from '../support/manual-clock.js';

/** A candidate whose signals come from a real tracker. The test plays agent and forecaster. */
export function trackedNode({ cores = 4, inFlight = 0, clock = new ManualClock() } = {}) {
  const tracker = new NodeTracker('a', { clock, record: () => {} });
  const load = Object.assign(new NodeLoad(), { inFlight });
  const health = Object.assign(tracker.health, { cores, traffic: load });
  let prediction = {};
  const publish = () =>
    tracker.publish({ forecaster: 'mine', isForecasting: true, prediction, assessments: [] });
  let last = { at: 0, available: 0 };

  const candidate = {
    node: { cores, load, health },
    breaker: { share: (): number => 1 },
    tracker,
    publish,
    sample(cpu: number, { memory = 0.4, ...more }: Record<string, number> = {}) {
      const frame = { at: clock.wall(), cpu, memory, residual: residualLoad(cpu, memory), ...more };
      last = tracker.addSample({ type: 'sample', ...frame }, DEFAULT_WEIGHTS) as typeof last;
      publish();
      return candidate;
    },
    predict(assessment: Assessment = {}) {
      prediction = { forecast: Array(10).fill(last.available), ...assessment, sampleAt: last.at };
      publish();
      return candidate;
    },
    penalise(penalty: number) {
      tracker.advice = { penalty };
      publish();
      return candidate;
    },
  };
  return candidate;
}

/** A forecast, given as the CPU that other work will take at each step. */
export const cpuForecast = (...cpu: number[]) => ({
  forecast: Array.from({ length: 10 }, (_, step) => residualLoad(cpu[step] ?? 0, 0.4)),
});
