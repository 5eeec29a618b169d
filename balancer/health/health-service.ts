import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type Clock, repeat, type Timer } from '../../src/clock.js';
import type { HealthConfig } from '../../src/config/health-schema.js';
import type { RecordEvent } from '../../src/events.js';
import { type LoadSample, type NodeCondition, type NormalPeriod } from '../../src/health/module.js';
import { unpackSamples } from '../../src/health/packed-samples.js';
import type { AgentFrame, SampleFrame } from '../../src/protocol/frames.js';
import { residualLoad } from '../../src/residual-load.js';
import type { Store } from '../../src/store/store.js';
import { AgentIntake } from './agent-intake.js';
import { AgentTokens, type TokenConfig } from './agent-tokens.js';
import { AgentWarnings } from './agent-warnings.js';
import { ForecastAccuracy, type ModelAccuracy } from './forecast-accuracy.js';
import type { ModuleStatus } from './module-supervisor.js';
import type { Update } from './module-messages.js';
import { ModuleRegistry } from './module-registry.js';
import { moduleSpecs } from './module-specs.js';
import type { NodeHealth } from './node-health.js';
import { NodeTracker, RECENT_SAMPLES } from './node-tracker.js';
import { OutlookKeeper } from './outlook.js';

/** How long news may gather before the modules get it in one batch. */
const TICK_MS = 200;

export interface HealthServiceOptions {
  readonly clock: Clock;
  readonly store: Store;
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
  private readonly accuracy = new ForecastAccuracy();
  private readonly warnings: AgentWarnings;
  private readonly intake: AgentIntake;
  private readonly modules: ModuleRegistry;
  private readonly outlooks: OutlookKeeper;
  private readonly timer: Timer;
  private settings: HealthSettings | undefined;
  private members = new Set<string>();
  private configuring: Promise<unknown> = Promise.resolve();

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
    this.timer = repeat(clock, TICK_MS, () => this.tick());
  }

  /** Rejects, with nothing changed, when a module's file is missing. Calls take effect in order. */
  configure(settings: HealthSettings): Promise<void> {
    const applied = this.configuring.then(() => this.apply(settings));
    this.configuring = Promise.allSettled([applied]);
    return applied;
  }

  /** The same record for as long as the node is configured. */
  node(name: string): NodeHealth {
    return this.tracker(name).health;
  }

  observe(node: string, observation: NodeCondition | NormalPeriod): void {
    if (observation.type === 'condition') this.tracker(node).condition = observation;
    if (this.members.has(node)) this.modules.send([node, observation]);
  }

  handleUpgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void {
    this.intake.handleUpgrade(request, socket, head);
  }

  status(): HealthStatus {
    return {
      modules: this.modules.status(),
      accuracy: this.accuracy.report(),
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
    await this.configuring;
    this.intake.close();
    await this.modules.close();
  }

  private async apply(settings: HealthSettings): Promise<void> {
    const { health, baseDir, nodes, tokens } = settings;
    const specs = moduleSpecs(health, baseDir);
    const joining = nodes.filter((node) => !this.members.has(node));
    await Promise.all(joining.map((node) => this.restore(node)));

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

  private async restore(node: string): Promise<void> {
    const stored = await this.options.store.call('samples', node, RECENT_SAMPLES);
    this.tracker(node).remember(stored ?? []);
  }

  private introduction(node: string): Update[] {
    const { condition } = this.tracker(node);
    const joined: Update = [node, 'joined'];
    return condition ? [joined, [node, condition]] : [joined];
  }

  private tracker(node: string): NodeTracker {
    let tracker = this.trackers.get(node);
    if (!tracker) {
      tracker = new NodeTracker(node, { ...this.options, accuracy: this.accuracy });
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
    const sample = this.tracker(node).addSample({ ...frame, residual });
    this.options.store.addSample(node, sample);
    this.modules.send([node, sample]);
    this.publish(node);
  }

  private publish(node: string): void {
    this.trackers.get(node)?.publish(this.modules.verdict(node));
  }

  private tick(): void {
    if (!this.settings) return;
    for (const [node, tracker] of this.trackers) if (tracker.expire()) this.publish(node);
    this.intake.dropIdle();
    this.accuracy.age(TICK_MS / 1000);
    this.modules.tick(this.settings.health.timeout);
  }
}
