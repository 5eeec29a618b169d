import { isDeepStrictEqual } from 'node:util';
import type { Assessment } from '../../src/health/module.js';
import { NAIVE_FORECASTER, NO_FORECASTER } from '../../src/health/registry.js';
import { type HostOptions, ModuleHost, type ModuleStatus } from './module-host.js';
import type { Update } from './module-messages.js';
import type { ModuleSpecs } from './module-specs.js';

/** What the modules together say of one node. */
export interface Verdict {
  /** Undefined when no forecaster has one. */
  readonly forecast: readonly number[] | undefined;
  readonly forecaster: string;
  readonly assessments: readonly Assessment[];
}

/** The modules in use. A replaced forecaster serves on until its successor has warmed up. */
export class ModuleSet {
  private hosts: ModuleHost[] = [];
  private forecaster: ModuleHost | undefined;
  private outgoing: ModuleHost | undefined;
  private readonly closing = new Set<Promise<void>>();

  constructor(private readonly options: HostOptions) {}

  configure({ forecaster, all }: ModuleSpecs): void {
    const before = this.live();
    const serving = this.serving();
    this.hosts = all.map(
      (spec) =>
        before.find((host) => isDeepStrictEqual(host.spec, spec)) ??
        new ModuleHost(spec, this.options),
    );
    this.forecaster = this.hosts.find(({ spec }) => spec.name === forecaster?.name);
    this.outgoing = serving && !this.hosts.includes(serving) ? serving : undefined;
    for (const host of before) if (!this.live().includes(host)) this.retire(host);
  }

  send(update: Update): void {
    for (const host of this.hosts) host.send(update);
    this.outgoing?.send(update);
  }

  tick(timeoutMs: number): void {
    if (this.outgoing && this.serving() !== this.outgoing) {
      this.retire(this.outgoing);
      this.outgoing = undefined;
    }
    for (const host of this.live()) host.tick(timeoutMs);
  }

  verdict(node: string): Verdict {
    const serving = this.serving();
    const { forecast, model } = serving?.assessments.get(node) ?? {};
    let forecaster = NO_FORECASTER;
    if (serving) forecaster = forecast ? (model ?? serving.spec.name) : NAIVE_FORECASTER;
    const assessments = this.hosts.flatMap((host) => host.assessments.get(node) ?? []);
    return { forecast, forecaster, assessments };
  }

  status(): ModuleStatus[] {
    return this.hosts.map((host) => host.status);
  }

  async close(): Promise<void> {
    for (const host of this.live()) this.retire(host);
    this.hosts = [];
    this.forecaster = this.outgoing = undefined;
    await Promise.all(this.closing);
  }

  private serving(): ModuleHost | undefined {
    const warming = this.forecaster?.status.state === 'starting';
    return (warming ? this.outgoing : undefined) ?? this.forecaster;
  }

  private live(): ModuleHost[] {
    return this.outgoing ? [...this.hosts, this.outgoing] : this.hosts;
  }

  private retire(host: ModuleHost): void {
    const closed = host.close().finally(() => this.closing.delete(closed));
    this.closing.add(closed);
  }
}
