import type { Logger } from 'pino';
import type { Chain } from '../src/chains/adapter.js';
import { systemClock, type Clock } from '../src/clock.js';
import type { LoadedConfig } from '../src/config/load-config.js';
import { droppedProtections } from '../src/config/protections.js';
import { messageOf } from '../src/errors.js';
import type { FleetEvent, RecordEvent } from '../src/events.js';
import type { Random } from '../src/random.js';
import { HistoryStore } from '../src/store/history-store.js';
import { adminHandler } from './admin/admin.js';
import { Monitor } from './admin/monitor.js';
import type { Cluster } from './cluster/cluster.js';
import { Discovery } from './upstream/discovery/discovery.js';
import { systemNameService, type NameService } from './upstream/discovery/find-nodes.js';
import type { Fleet } from './consensus/fleet.js';
import { SavedState } from './consensus/saved-state.js';
import { AccessLog } from './server/access-log.js';
import { AuditLog } from './server/audit-log.js';
import { localLimiter } from './server/clients.js';
import { DenialLog } from './server/denial-log.js';
import { lockDataDir, type DataLock } from './server/data-lock.js';
import { Gateway } from './server/gateway.js';
import type { Prepared } from './server/prepared.js';
import type { AccessObserver } from './proxy/incoming.js';
import { HealthService, type HealthSettings } from './health/health-service.js';
import { Planner } from './health/planning/planner.js';
import { moduleSpecs } from './health/module-specs.js';
import {
  checkCertificates,
  checkReloadable,
  Listeners,
  type ListenerUrls,
} from './server/listeners.js';
import { Pool, type PoolServices } from './proxy/pool.js';
import { WriteJournal } from './proxy/writes/journal.js';
import type { WriteStatus } from './proxy/writes/tracked-write.js';
import { UnclaimedWrites } from './proxy/writes/unclaimed-writes.js';

export interface BalancerOptions {
  readonly clock?: Clock;
  readonly random?: Random;
  readonly dns?: NameService;
  /** Where the access log goes, if the config turns it on. */
  readonly log?: Logger;
  readonly onEvent?: (event: FleetEvent) => void;
}

/** Who asked for a reload. A watched file may have been read half saved. */
export type ReloadCause = 'operator' | 'file-change';

/** Throws if the config names a certificate or module that cannot be used. No network is touched. */
export function checkFiles(config: LoadedConfig): void {
  checkCertificates(config);
  moduleSpecs(config.health, config.baseDir);
}

/** A running balancer: its pools, health modules, storage and listeners. */
export class Balancer {
  readonly clock: Clock;
  readonly health: HealthService;
  readonly planner: Planner;
  readonly gateway: Gateway;
  readonly denials: DenialLog;
  readonly monitor: Monitor;
  readonly observers: AccessObserver[];
  pools: readonly Pool[] = [];
  private readonly audit: AuditLog;
  private readonly accessLog: AccessLog;
  private readonly listeners: Listeners;
  private readonly services: PoolServices;
  private readonly cluster: Cluster | undefined;
  private readonly discovery: Discovery;
  private reloadProblem: string | undefined;
  private reloading = Promise.resolve();

  private constructor(
    /** As written: the nodes found in DNS are in each pool's own config. */
    public config: LoadedConfig,
    readonly store: HistoryStore,
    private readonly lock: DataLock,
    private readonly options: BalancerOptions,
    join: ((balancer: Balancer) => Cluster) | undefined,
  ) {
    const { clock = systemClock, random = Math.random, dns = systemNameService } = options;
    const { record } = this;
    this.clock = clock;
    this.audit = new AuditLog(clock);
    this.accessLog = new AccessLog(options.log);
    this.denials = new DenialLog(clock, record);
    this.health = new HealthService({ clock, store, record });
    const onProblem = (message: string): void => record({ kind: 'storage', message });
    const saved = new SavedState(config.dataDir, onProblem);
    const journal = new WriteJournal(config.dataDir, onProblem);
    const stored = { saved, journal, unclaimed: new UnclaimedWrites(journal, clock, record) };
    const sharing = (this.cluster = join?.(this));
    this.discovery = new Discovery(dns, clock, () => this.applyDiscovered());
    const { health } = this;
    this.planner = new Planner({ clock, store, record, health, fleets: () => this.fleets });
    this.monitor = new Monitor(this);
    this.observers = [this.denials, this.audit, this.accessLog, this.monitor, this.planner.meter];
    const { observers } = this;
    this.gateway = new Gateway(
      config,
      clock,
      this.observers,
      sharing?.link.createLimiter ?? localLimiter,
    );
    const { pacer } = this.gateway;
    this.services = { observers, pacer, clock, random, record, sharing, health, ...stored };
    this.listeners = new Listeners({
      listen: this.gateway,
      admin: { request: adminHandler(this) },
      agents: {
        request: (_, response) => response.writeHead(426).end(),
        upgrade: (...upgrade) => this.health.handleUpgrade(...upgrade),
      },
    });
  }

  static async start(config: LoadedConfig, options: BalancerOptions = {}): Promise<Balancer> {
    checkFiles(config);
    const { clock = systemClock, onEvent } = options;
    const { cluster } = config;
    // A lone balancer never loads the store's client.
    const join = cluster && (await import('./cluster/cluster.js')).joiner(cluster);
    const lock = lockDataDir(config.dataDir);
    const store = await HistoryStore.open({
      dataDir: config.dataDir,
      clock,
      onProblem: (message) => onEvent?.({ at: clock.wall(), kind: 'storage', message }),
    });
    const balancer = new Balancer(config, store, lock, options, join);
    try {
      await balancer.cluster?.start();
      await balancer.inTurn(() => balancer.apply(config));
      balancer.monitor.start();
    } catch (error) {
      await balancer.close();
      throw error;
    }
    return balancer;
  }

  get urls(): ListenerUrls {
    return this.listeners.urls;
  }

  get fleets(): Fleet[] {
    return this.pools.map((pool) => pool.fleet);
  }

  get isClosing(): boolean {
    return this.gateway.isClosing;
  }

  /** False while it would refuse every read, whatever state the nodes are in. */
  get takesTraffic(): boolean {
    return !this.isClosing && (this.cluster?.servesReads ?? true);
  }

  /** What is wrong with the balancer itself, in plain words. */
  get problems(): string[] {
    const { store, lock, services, audit, cluster } = this;
    const parts = [store, lock, services.saved, services.journal, audit, cluster];
    const problems = [this.reloadProblem, ...parts.map((part) => part?.problem)];
    return [...problems, ...this.discovery.problems].filter((problem) => problem !== undefined);
  }

  /** The acknowledged writes that are pending or lost, oldest first. */
  listWrites(): WriteStatus[] {
    const unclaimed = this.services.unclaimed.all.map(({ status }) => status);
    const all = [...unclaimed, ...this.pools.flatMap(({ writes }) => writes.list())];
    return all.sort((a, b) => a.acknowledgedAt - b.acknowledgedAt);
  }

  readonly record: RecordEvent = (details) => {
    const event = { at: this.clock.wall(), ...details };
    this.store.record(event);
    this.audit.record(event);
    this.options.onEvent?.(event);
  };

  /** Swaps in the config that `load` gives. If that fails, the old one stays, and status says why. */
  reload(load: () => LoadedConfig, cause: ReloadCause = 'operator'): Promise<void> {
    return this.inTurn(async () => {
      try {
        const config = load();
        const dropped = cause === 'operator' ? [] : [...droppedProtections(this.config, config)];
        if (dropped.length > 0) {
          this.reloadProblem = `The saved config drops ${dropped.join(', ')}, so the old one runs. If that is meant, send SIGHUP`;
          this.record({ kind: 'reload-held', message: this.reloadProblem });
          return;
        }
        checkReloadable(this.config, config);
        checkFiles(config);
        await this.apply(config);
        this.reloadProblem = undefined;
        this.record({ kind: 'reload', message: 'The config was reloaded' });
      } catch (error) {
        this.reloadProblem = `The config was not reloaded, so the old one runs: ${messageOf(error)}`;
        this.record({ kind: 'reload-failed', message: this.reloadProblem });
      }
    });
  }

  /** Finishes the requests in flight, within their own deadline, and then stops. */
  async close(): Promise<void> {
    const { gateway } = this;
    gateway.isClosing = true;
    this.monitor.stop();
    await this.reloading;
    this.discovery.stop();
    this.listeners.turnClientsAway();
    const patience = Math.max(0, ...this.pools.map(({ config }) => config.timeouts.request));
    const cutOff = await gateway.drain(patience);
    this.listeners.close();
    const pending = this.listWrites().filter(({ state }) => state === 'pending').length;
    await this.cluster?.close();
    // This ends the writes that were still being seen through, so it comes before the audit closes.
    await Promise.all(this.fleets.map((fleet) => fleet.stop()));
    this.services.unclaimed.stop();
    if (cutOff + pending > 0) {
      const message = `The balancer stopped with work unfinished. Requests cut off: ${cutOff}. Acknowledged writes still pending, which the next start will follow: ${pending}`;
      this.record({ kind: 'stop-unfinished', message });
    }
    this.denials.flush();
    await this.planner.close();
    await this.health.close();
    await Promise.all([this.store.close(), this.audit.close(), this.services.journal.close()]);
    this.lock.release();
  }

  /** Changes of config never overlap, and none starts once the balancer is closing. */
  private inTurn(change: () => Promise<void>): Promise<void> {
    const turn = this.reloading.then(() => (this.isClosing ? undefined : change()));
    this.reloading = turn.catch(() => undefined);
    return turn;
  }

  private applyDiscovered(): void {
    const record = (message: string): void => this.record({ kind: 'discovery', message });
    this.inTurn(() => this.apply(this.config)).then(
      () => record('The nodes listed in DNS have changed'),
      (error: unknown) => record(`The nodes listed in DNS cannot be used: ${messageOf(error)}`),
    );
  }

  /** Prepares every part, and only then commits them, in one turn of the event loop. */
  private async apply(written: LoadedConfig): Promise<void> {
    const before = this.pools;
    const pools: Pool[] = [];
    const changes: Prepared[] = [];
    try {
      const config = await this.discovery.complete(written);
      for (const [name, settings] of Object.entries(config.pools)) {
        const { chain } = settings;
        const kept = before.find((pool) => pool.name === name && pool.config.chain === chain);
        const pool = kept ?? new Pool(name, settings, this.services);
        pools.push(pool);
        changes.push(await pool.prepare(settings, config.chains[chain] as Chain, config));
      }
      changes.push(this.audit.prepare(config.audit));
      changes.push(this.gateway.prepare(config, pools));
      changes.push(await this.listeners.prepare(config));
      const health = await this.health.prepare(healthSettings(config));
      changes.unshift({ ...health, discard: () => undefined });
    } catch (error) {
      for (const change of changes) change.discard();
      await Promise.all(pools.flatMap((pool) => (before.includes(pool) ? [] : pool.fleet.stop())));
      // The names that the running config looks up in DNS must be watched again.
      if (written !== this.config) await this.discovery.complete(this.config);
      throw error;
    }
    for (const change of changes) change.commit();
    this.pools = pools;
    this.config = written;
    this.accessLog.isOn = written.accessLog;
    for (const { fleet } of before.filter((pool) => !pools.includes(pool))) fleet.retire();
  }
}

function healthSettings({ pools, health, baseDir, agents }: LoadedConfig): HealthSettings {
  const nodes = Object.values(pools).flatMap((pool) => pool.nodes);
  const perNode = nodes.flatMap(({ name, agentToken }) =>
    agentToken === undefined ? [] : [[name, agentToken] as const],
  );
  const tokens = { shared: agents.token, perNode: new Map(perNode) };
  return { health, baseDir, nodes: nodes.map(({ name }) => name), tokens };
}
