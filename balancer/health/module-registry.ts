import { isDeepStrictEqual } from 'node:util';
import { NAIVE_FORECASTER } from '../../src/forecast/model.js';
import { NO_FORECASTER } from '../../src/health/registry.js';
import {
  type SupervisorOptions,
  ModuleSupervisor,
  type ModuleStatus,
} from './module-supervisor.js';
import type { Update } from './module-messages.js';
import type { ModuleSpecs } from './module-specs.js';
import type { ModuleAnswers } from './node-tracker.js';

/** The modules in use. A replaced forecaster serves on until its successor has warmed up. */
export class ModuleRegistry {
  private supervisors: ModuleSupervisor[] = [];
  private forecaster: ModuleSupervisor | undefined;
  private outgoing: ModuleSupervisor | undefined;
  private readonly closing = new Set<Promise<void>>();

  constructor(private readonly options: SupervisorOptions) {}

  configure({ forecaster, all }: ModuleSpecs): void {
    const before = this.live();
    const serving = this.serving();
    this.supervisors = all.map(
      (spec) =>
        before.find((supervisor) => isDeepStrictEqual(supervisor.spec, spec)) ??
        new ModuleSupervisor(spec, this.options),
    );
    this.forecaster = this.supervisors.find(({ spec }) => spec.name === forecaster?.name);
    this.outgoing = serving && !this.supervisors.includes(serving) ? serving : undefined;
    for (const supervisor of before) if (!this.live().includes(supervisor)) this.retire(supervisor);
  }

  send(update: Update): void {
    for (const supervisor of this.supervisors) supervisor.send(update);
    this.outgoing?.send(update);
  }

  tick(timeoutMs: number): void {
    if (this.outgoing && this.serving() !== this.outgoing) {
      this.retire(this.outgoing);
      this.outgoing = undefined;
    }
    for (const supervisor of this.live()) supervisor.tick(timeoutMs);
  }

  /** Sends the forecaster what has gathered, without waiting for the next tick. */
  flushForecaster(): void {
    this.serving()?.flush();
  }

  answersFor(node: string): ModuleAnswers {
    const serving = this.serving();
    const prediction = serving?.assessments.get(node);
    let forecaster = NO_FORECASTER;
    if (serving) {
      forecaster = prediction?.forecast
        ? (prediction.model ?? serving.spec.name)
        : NAIVE_FORECASTER;
    }
    return {
      forecaster,
      isForecasting: serving?.status.state === 'running',
      prediction,
      assessments: this.supervisors.flatMap(({ assessments }) => assessments.get(node) ?? []),
    };
  }

  status(): ModuleStatus[] {
    return this.supervisors.map((supervisor) => supervisor.status);
  }

  async close(): Promise<void> {
    for (const supervisor of this.live()) this.retire(supervisor);
    this.supervisors = [];
    this.forecaster = this.outgoing = undefined;
    await Promise.all(this.closing);
  }

  private serving(): ModuleSupervisor | undefined {
    const warming = this.forecaster?.status.state === 'starting';
    return (warming ? this.outgoing : undefined) ?? this.forecaster;
  }

  private live(): ModuleSupervisor[] {
    return this.outgoing ? [...this.supervisors, this.outgoing] : this.supervisors;
  }

  private retire(supervisor: ModuleSupervisor): void {
    const closed = supervisor.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }
}
