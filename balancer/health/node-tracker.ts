import type { Clock } from '../../src/clock.js';
import { formatDuration } from '../../src/duration.js';
import type { RecordEvent } from '../../src/events.js';
import { NAIVE_FORECASTER } from '../../src/forecast/model.js';
import {
  type Anomaly,
  type Assessment,
  FORECAST_STEPS,
  type LoadSample,
  type NodeCondition,
} from '../../src/health/module.js';
import { type PackedSamples, packSamples, SAMPLE_WIDTH } from '../../src/health/packed-samples.js';
import type { SampleFrame } from '../../src/protocol/frames.js';
import { type LoadWeights, toFraction } from '../../src/residual-load.js';
import { CapacityCurve, type ReceivedSample } from './capacity-curve.js';
import { ForecastScore } from './forecast-accuracy.js';
import type { DatedAssessment } from './module-messages.js';
import { type LoadSignals, NO_LOAD, NodeHealth } from './node-health.js';
import { OwnTraffic } from './own-traffic.js';

export const RECENT_SAMPLES = 300;
/** Load older than this misleads more than it helps. */
const SILENCE_MS = 5000;
/** A sample waits this long for its forecast, and is then published with the last value. */
const FORECAST_WAIT_MS = 300;
const CLOCK_TOLERANCE_MS = 60_000;

/** What the modules together say of one node. */
export interface ModuleAnswers {
  readonly forecaster: string;
  /** A forecaster is running, so each sample will be followed by its prediction. */
  readonly isForecasting: boolean;
  readonly prediction: DatedAssessment | undefined;
  readonly assessments: readonly Assessment[];
}

/** Keeps one node's signals true to what its agent and the modules have said. */
export class NodeTracker {
  readonly health = new NodeHealth();
  readonly own = new OwnTraffic();
  score = new ForecastScore(NAIVE_FORECASTER);
  condition: NodeCondition | undefined;
  advice: Assessment | undefined;

  private readonly window = new Float64Array(RECENT_SAMPLES * SAMPLE_WIDTH);
  private filled = 0;
  private latest: ReceivedSample | undefined;
  private load = NO_LOAD;
  /** The latest sample that has had its forecast. */
  private forecastFor: ReceivedSample | undefined;
  /** Since when routing has been kept from a newer sample. */
  private waitingSince: number | undefined;
  private heardAt: number | undefined;
  private clockError = 0;

  constructor(
    private readonly name: string,
    private readonly options: { readonly clock: Clock; readonly record: RecordEvent },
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
  addSample(frame: SampleFrame, { cpu: cpuWeight }: LoadWeights): LoadSample {
    const { clock, record } = this.options;
    const [now, wall] = [clock.now(), clock.wall()];
    const previous = this.latest?.sample;
    if (!previous && this.heardAt !== undefined) {
      record({ kind: 'agent', node: this.name, message: 'The agent is reporting again.' });
    }
    // Samples that arrive together after a stall must still have times of their own.
    const crowded = previous && previous.at >= wall && previous.at - wall < 1000;
    const at = crowded ? previous.at + 1 : wall;
    const own = this.own.measure(this.health, frame.cpu, now);
    const busy = busyShare(frame, own);
    const available = toFraction(frame.residual + cpuWeight * (frame.cpu - busy));
    const sample = { ...frame, at, available };

    this.score.observe(available);
    this.latest = { sample, arrivedAt: now, busy, cpuWeight };
    this.heardAt = now;
    this.waitingSince ??= now;
    this.clockError = frame.at - wall;
    this.remember(packSamples([sample]));
    return sample;
  }

  /** Time in which the balancer was paused does not count as the agent's silence. */
  excuse(pausedMs: number): void {
    if (this.heardAt === undefined) return;
    this.heardAt = Math.min(this.options.clock.now(), this.heardAt + pausedMs);
  }

  /** Whether the agent or the forecaster is so late that the signals must be published anew. */
  isOverdue(): boolean {
    return this.hasGoneSilent() || this.hasWaitedTooLong();
  }

  publish(answers: ModuleAnswers): void {
    this.updateLoad(answers);
    const assessments = [...answers.assessments, this.advice ?? {}];
    const anomalies = assessments.flatMap(({ anomalies = [] }) => anomalies);
    this.recordNew(anomalies);
    const notes = [this.agentNote(), this.forecastNote(), ...assessments.map(({ note }) => note)];
    this.health.signals = {
      ...this.load,
      penalty: Math.max(...assessments.map(({ penalty = 0 }) => penalty)),
      anomalies,
      notes: notes.filter((note) => note !== undefined),
      warnings: assessments.flatMap(({ warnings = [] }) => warnings),
    };
  }

  /** A sample is only ever published with the forecast made from it, or with its own value. */
  private updateLoad({ forecaster, isForecasting, prediction }: ModuleAnswers): void {
    if (this.hasGoneSilent()) {
      this.latest = this.waitingSince = undefined;
      this.load = NO_LOAD;
      this.score.board.dropPending();
      this.options.record({
        kind: 'agent',
        node: this.name,
        message: 'The agent has gone silent.',
      });
    }
    const { latest } = this;
    if (!latest || latest === this.forecastFor) return;
    const lastValue = new Array<number>(FORECAST_STEPS).fill(latest.sample.available);
    if (!isForecasting || prediction?.sampleAt === latest.sample.at) {
      const { forecast = lastValue, stalls } = prediction ?? {};
      if (forecaster !== this.score.model) this.score = new ForecastScore(forecaster);
      this.score.enter(forecast, latest.sample.available);
      this.forecastFor = latest;
      if (this.score.givesWay) this.setLoad(latest, NAIVE_FORECASTER, lastValue);
      else this.setLoad(latest, forecaster, forecast, stalls);
    } else if (this.hasWaitedTooLong()) {
      // Stalls are timed by the clock, so they hold whichever sample they go with.
      this.setLoad(latest, NAIVE_FORECASTER, lastValue, this.load.stalls);
    }
  }

  private setLoad(
    received: ReceivedSample,
    forecaster: string,
    available: readonly number[],
    foreseen: LoadSignals['stalls'] = [],
  ): void {
    const { sample, busy } = received;
    const stalls = foreseen.filter(({ to, margin = 0 }) => to + margin > sample.at - 1000);
    const offset = sample.residual - sample.available;
    this.waitingSince = undefined;
    this.load = {
      sample,
      busy,
      forecast: available.map((value) => toFraction(value + offset)),
      forecaster,
      stalls,
      capacity: new CapacityCurve(received, available, stalls),
      accuracy: this.score.errors,
    };
  }

  private hasGoneSilent(): boolean {
    return this.latest !== undefined && this.options.clock.now() - (this.heardAt ?? 0) > SILENCE_MS;
  }

  private hasWaitedTooLong(): boolean {
    return this.options.clock.now() - (this.waitingSince ?? Infinity) > FORECAST_WAIT_MS;
  }

  private recordNew(anomalies: readonly Anomaly[]): void {
    const known = this.health.signals.anomalies;
    for (const { at, kind, message } of anomalies) {
      if (known.some((other) => other.at === at && other.kind === kind)) continue;
      this.options.record({
        kind: 'anomaly',
        node: this.name,
        message: `${this.name}: ${kind}: ${message}`,
      });
    }
  }

  private forecastNote(): string | undefined {
    if (!this.latest || !this.score.givesWay) return undefined;
    return `${this.score.model} is not beating the last value here, so routing uses the last value.`;
  }

  private agentNote(): string | undefined {
    if (this.heardAt === undefined) return undefined;
    if (!this.latest) return 'Its agent has gone silent, so it is routed by latency alone.';
    if (Math.abs(this.clockError) < CLOCK_TOLERANCE_MS) return undefined;
    const direction = this.clockError > 0 ? 'ahead of' : 'behind';
    return `Its host's clock is ${formatDuration(Math.abs(this.clockError))} ${direction} the balancer's.`;
  }
}

/** The share of the node's capacity that our requests could not have had. */
function busyShare(frame: SampleFrame, own: number): number {
  const { cpu, steal = 0, iowait = 0, cpuPressure = 0, memoryPressure = 0, ioPressure = 0 } = frame;
  // A host's `cpu` includes steal, and a process's does not.
  const taken = Math.max(cpu - own, steal);
  // A task that queues for a core still gets about half of it. Our own requests queue too.
  const queueing = Math.max(0, cpuPressure - own) / 2;
  const blocked = Math.max(iowait, memoryPressure, ioPressure);
  return 1 - (1 - taken) * (1 - queueing) * (1 - blocked);
}
