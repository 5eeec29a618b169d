import type { Clock } from '../../src/clock.js';
import { formatDuration } from '../../src/duration.js';
import type { RecordEvent } from '../../src/events.js';
import {
  type Anomaly,
  FORECAST_STEPS,
  type LoadSample,
  type NodeCondition,
} from '../../src/health/module.js';
import { type PackedSamples, SAMPLE_WIDTH } from '../../src/health/packed-samples.js';
import type { SampleFrame } from '../../src/protocol/frames.js';
import type { ForecastAccuracy, ServedForecast } from './forecast-accuracy.js';
import type { Verdict } from './module-registry.js';
import { NodeHealth } from './node-health.js';

export const RECENT_SAMPLES = 300;
/** Load older than this misleads more than it helps. */
const SILENCE_MS = 5000;
const CLOCK_TOLERANCE_MS = 60_000;

export interface TrackerOptions {
  readonly clock: Clock;
  readonly record: RecordEvent;
  readonly accuracy: ForecastAccuracy;
}

/** Keeps one node's `NodeHealth` true to what its agent and the modules have said. */
export class NodeTracker {
  readonly health = new NodeHealth();
  condition: NodeCondition | undefined;

  private readonly window = new Float64Array(RECENT_SAMPLES * SAMPLE_WIDTH);
  private filled = 0;
  private served: ServedForecast[] = [];
  private heardAt: number | undefined;
  private clockError = 0;

  constructor(
    private readonly name: string,
    private readonly options: TrackerOptions,
  ) {}

  /** The latest samples, oldest first. */
  recent(): PackedSamples {
    return this.window.slice(this.window.length - this.filled);
  }

  remember(samples: ArrayLike<number>): void {
    this.window.copyWithin(0, samples.length).set(samples, this.window.length - samples.length);
    this.filled = Math.min(this.window.length, this.filled + samples.length);
  }

  /** Takes in an agent's sample, and returns it stamped with the balancer's time. */
  addSample({ at: agentTime, cpu, memory, residual }: SampleFrame): LoadSample {
    const { clock, record } = this.options;
    const wall = clock.wall();
    const previous = this.health.sample;
    // Samples that arrive together after a stall must still have times of their own.
    const crowded = previous && previous.at >= wall && previous.at - wall < 1000;
    const at = crowded ? previous.at + 1 : wall;
    if (previous) this.scoreForecasts(previous.residual, residual);
    else if (this.heardAt !== undefined) {
      record({ kind: 'agent', node: this.name, message: 'The agent is reporting again.' });
    }
    this.heardAt = clock.now();
    this.clockError = agentTime - wall;
    this.remember([at, cpu, memory, residual]);
    return (this.health.sample = { type: 'sample', at, cpu, memory, residual });
  }

  /** Drops a sample that has grown old, and says whether it did. */
  expire(): boolean {
    const { clock, record } = this.options;
    if (!this.health.sample || clock.now() - (this.heardAt ?? 0) <= SILENCE_MS) return false;
    this.health.sample = undefined;
    this.served = [];
    record({ kind: 'agent', node: this.name, message: 'The agent has gone silent.' });
    return true;
  }

  publish({ forecast, forecaster, assessments }: Verdict): void {
    const { health } = this;
    const { sample } = health;
    health.forecast = sample ? (forecast ?? Array(FORECAST_STEPS).fill(sample.residual)) : [];
    health.forecaster = sample && forecaster;
    health.penalty = Math.max(0, ...assessments.map(({ penalty = 0 }) => penalty));
    health.notes = [this.agentNote(), ...assessments.map(({ note }) => note)].filter(
      (note) => note !== undefined,
    );
    this.setAnomalies(assessments.flatMap(({ anomalies = [] }) => anomalies));
  }

  private scoreForecasts(lastValue: number, actual: number): void {
    const { forecast: values, forecaster: model = '' } = this.health;
    if (this.served.unshift({ model, values, lastValue }) > FORECAST_STEPS) this.served.pop();
    this.options.accuracy.score(this.served, actual);
  }

  private setAnomalies(anomalies: readonly Anomaly[]): void {
    for (const { at, kind, message } of anomalies) {
      if (this.health.anomalies.some((known) => known.at === at && known.kind === kind)) continue;
      this.options.record({ kind: 'anomaly', node: this.name, message: `${kind}: ${message}` });
    }
    this.health.anomalies = anomalies;
  }

  private agentNote(): string | undefined {
    if (this.heardAt === undefined) return undefined;
    if (!this.health.sample) return 'Its agent has gone silent, so it is routed by latency alone.';
    if (Math.abs(this.clockError) < CLOCK_TOLERANCE_MS) return undefined;
    const direction = this.clockError > 0 ? 'ahead of' : 'behind';
    return `Its host's clock is ${formatDuration(Math.abs(this.clockError))} ${direction} the balancer's.`;
  }
}
