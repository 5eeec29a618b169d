import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type Clock, repeat, type Timer } from '../../src/clock.js';
import type { HealthConfig } from '../../src/config/health-schema.js';
import type { RecordEvent } from '../../src/events.js';
import type {
  Assessment,
  LoadSample,
  NodeCondition,
  NormalPeriod,
} from '../../src/health/module.js';
import { type PackedSamples, unpackSamples } from '../../src/health/packed-samples.js';
import type { AgentFrame, SampleFrame } from '../../src/protocol/frames.js';
import { DEFAULT_WEIGHTS, residualLoad } from '../../src/residual-load.js';
import type { HistoryStore } from '../../src/store/history-store.js';
import { AgentIntake } from './agent-intake.js';
import { AgentTokens, type TokenConfig } from './agent-tokens.js';
import { AgentWarnings } from './agent-warnings.js';
import { accuracyByModel, type ModelAccuracy } from './forecast-accuracy.js';
import type { ModuleStatus } from './module-supervisor.js';
import type { Update } from './module-messages.js';
import { ModuleRegistry } from './module-registry.js';
import { type ModuleSpecs, moduleSpecs } from './module-specs.js';
import type { NodeHealth } from './node-health.js';
import { NodeTracker, RECENT_SAMPLES } from './node-tracker.js';
import { OutlookKeeper } from './outlook.js';
import { shareCpuPerWork } from './own-traffic.js';

/** How long observations may gather before the modules get it in one batch. */
const TICK_MS = 200;
/** The same for the forecaster, whose answer routing is waiting for. */
const FORECAST_BATCH_MS = 25;
/** A tick this late means that the balancer was paused, and not that agents fell silent. */
const PAUSE_MS = 2000;

export interface HealthServiceOptions {
  readonly clock: Clock;
  readonly store: HistoryStore;
  readonly record: RecordEvent;
}

export interface HealthSettings {
  readonly health: HealthConfig;
  /** Module paths are relative to this. */
  readonly baseDir: string;
  readonly nodes: readonly string[];
  readonly tokens: TokenConfig;
}

export interface HealthStatus {
  readonly modules: readonly ModuleStatus[];
  readonly accuracy: readonly ModelAccuracy[];
  readonly warnings: readonly string[];
}

/** Turns what agents report into a `NodeHealth` for each node, by way of the health modules. */
export class HealthService {
  private readonly trackers = new Map<string, NodeTracker>();
  private readonly warnings: AgentWarnings;
  private readonly intake: AgentIntake;
  private readonly modules: ModuleRegistry;
  private readonly outlooks: OutlookKeeper;
  private readonly timer: Timer;
  private settings: HealthSettings | undefined;
  private members = new Set<string>();
  private forecastBatch: Timer | undefined;
  private tickedAt: number;

  constructor(private readonly options: HealthServiceOptions) {
    const { clock, store, record } = options;
    this.warnings = new AgentWarnings(clock, record);
    this.intake = new AgentIntake({
      clock,
      warnings: this.warnings,
      onFrame: (node, frame) => this.receive(node, frame),
    });
    this.modules = new ModuleRegistry({
      clock,
      store,
      record,
      briefing: () => [...this.members].flatMap((node) => this.introduction(node)),
      onChange: (node) => this.publish(node),
    });
    this.outlooks = new OutlookKeeper(clock, store, () =>
      [...this.members].map((node) => [node, this.node(node)]),
    );
    this.tickedAt = clock.now();
    this.timer = repeat(clock, TICK_MS, () => this.tick());
  }

  /** Rejects when a module's file is missing. Nothing changes before `commit`, which cannot fail. */
  async prepare(settings: HealthSettings): Promise<{ commit(): void }> {
    const specs = moduleSpecs(settings.health, settings.baseDir);
    const stored = new Map<string, PackedSamples | undefined>();
    const joining = settings.nodes.filter((node) => !this.members.has(node));
    await Promise.all(
      joining.map(async (node) => {
        stored.set(node, await this.options.store.call('samples', node, RECENT_SAMPLES));
      }),
    );
    return { commit: () => this.apply(settings, specs, stored) };
  }

  /** The same record for as long as the node is configured. */
  node(name: string): NodeHealth {
    return this.tracker(name).health;
  }

  observe(node: string, observation: NodeCondition | NormalPeriod): void {
    if (observation.type === 'condition') this.tracker(node).condition = observation;
    if (this.members.has(node)) this.modules.send([node, observation]);
  }

  /** Adds the balancer's own assessment of a node to the detectors'. Undefined withdraws it. */
  advise(node: string, advice: Assessment | undefined): void {
    if (!this.members.has(node)) return;
    this.tracker(node).advice = advice;
    this.publish(node);
  }

  handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.intake.handleUpgrade(request, socket, head);
  }

  status(): HealthStatus {
    return {
      modules: this.modules.status(),
      accuracy: accuracyByModel([...this.trackers.values()].map(({ score }) => score)),
      warnings: this.warnings.list(),
    };
  }

  /** The node's latest samples, oldest first. */
  history(node: string): LoadSample[] {
    return unpackSamples(this.trackers.get(node)?.recent() ?? new Float64Array());
  }

  /** Call before closing the store, because modules save their state on the way out. */
  async close(): Promise<void> {
    this.timer.cancel();
    this.outlooks.close();
    this.forecastBatch?.cancel();
    this.intake.close();
    await this.modules.close();
  }

  private apply(
    settings: HealthSettings,
    specs: ModuleSpecs,
    stored: ReadonlyMap<string, PackedSamples | undefined>,
  ): void {
    const { health, nodes, tokens } = settings;
    const joining = nodes.filter((node) => !this.members.has(node));
    for (const node of joining) this.tracker(node).remember(stored.get(node) ?? []);

    const members = new Set(nodes);
    for (const node of this.members) {
      if (members.has(node)) continue;
      this.modules.send([node, 'left']);
      this.trackers.delete(node);
    }
    for (const update of joining.flatMap((node) => this.introduction(node))) {
      this.modules.send(update);
    }
    this.members = members;
    this.settings = settings;
    this.options.store.retention = health.retention;
    this.modules.configure(specs);
    this.intake.configure(new AgentTokens(nodes, tokens));
    for (const node of nodes) this.publish(node);
    void this.outlooks.refresh();
  }

  private introduction(node: string): Update[] {
    const { condition } = this.tracker(node);
    const joined: Update = [node, 'joined'];
    return condition ? [joined, [node, condition]] : [joined];
  }

  private tracker(node: string): NodeTracker {
    let tracker = this.trackers.get(node);
    if (!tracker) {
      tracker = new NodeTracker(node, this.options);
      this.trackers.set(node, tracker);
    }
    return tracker;
  }

  private receive(node: string, frame: AgentFrame): void {
    if (frame.type === 'hello') this.node(node).cores = frame.cores;
    else if (frame.type === 'sample') this.addSample(node, frame);
    else this.modules.send([node, { ...frame, at: this.options.clock.wall() }]);
  }

  private addSample(node: string, frame: SampleFrame): void {
    const weights = this.settings?.health.weights;
    const residual = weights ? residualLoad(frame.cpu, frame.memory, weights) : frame.residual;
    const sample = this.tracker(node).addSample({ ...frame, residual }, weights ?? DEFAULT_WEIGHTS);
    this.options.store.addSample(node, sample);
    this.modules.send([node, sample]);
    this.publish(node);
    this.forecastBatch ??= this.options.clock.after(FORECAST_BATCH_MS, () => {
      this.forecastBatch = undefined;
      this.modules.flushForecaster();
    });
  }

  private publish(node: string): void {
    this.trackers.get(node)?.publish(this.modules.answersFor(node));
  }

  private tick(): void {
    if (!this.settings) return;
    const now = this.options.clock.now();
    const lateMs = now - this.tickedAt - TICK_MS;
    const isNewSecond = Math.floor(now / 1000) !== Math.floor(this.tickedAt / 1000);
    this.tickedAt = now;
    if (lateMs > PAUSE_MS) {
      for (const tracker of this.trackers.values()) tracker.excuse(lateMs);
      // What agents and modules sent meanwhile has yet to be read.
      return;
    }
    for (const [node, tracker] of this.trackers) if (tracker.isOverdue()) this.publish(node);
    if (isNewSecond) shareCpuPerWork(this.trackers.values());
    this.intake.dropIdle();
    this.modules.tick(this.settings.health.timeout);
  }
}
