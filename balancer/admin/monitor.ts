import { MAIN } from '../../src/chains/adapter.js';
import type { Call } from '../../src/chains/call.js';
import { repeat, type Clock, type Timer } from '../../src/clock.js';
import { formatDuration } from '../../src/duration.js';
import type { RecordEvent } from '../../src/events.js';
import type { HistoryStore } from '../../src/store/history-store.js';
import type { HealthService } from '../health/health-service.js';
import type { Planner } from '../health/planning/planner.js';
import type { AccessObserver } from '../proxy/incoming.js';
import type { Pool } from '../proxy/pool.js';
import type { Trace } from '../proxy/trace.js';
import { RequestLog } from './traffic/request-log.js';
import { Traffic } from './traffic/traffic.js';
import { Conditions, type Change, type Condition, type Symptom } from './verdict/conditions.js';
import { factsOf, type PoolFacts } from './verdict/facts.js';
import { incidentSymptoms } from './verdict/incidents.js';
import { isAway, nodeSymptoms } from './verdict/node-symptoms.js';
import { PauseWatch } from './verdict/pause-watch.js';
import { poolSymptoms, READS } from './verdict/pool-symptoms.js';
import { areProbesSlow, slowSymptoms } from './verdict/slowness.js';

export interface MonitorHost {
  readonly clock: Clock;
  readonly record: RecordEvent;
  readonly pools: readonly Pool[];
  readonly health: HealthService;
  readonly planner: Planner;
  readonly store: HistoryStore;
  /** False while it would refuse every read, whatever state the nodes are in. */
  readonly takesTraffic: boolean;
}

const TICK_MS = 250;
const TICKS_A_SECOND = 1000 / TICK_MS;
/** A look takes time for each node, so a fleet larger than this gets one a second. */
const SMALL_FLEET = 100;
const PAUSE_SHOWN_MS = 60_000;
/** States in which a node's own work is sound, so that detectors may learn from its log. */
const SOUND = new Set(['healthy', 'behind', 'throttled']);

const describePause = (ms: number): string =>
  `The balancer itself was paused for ${formatDuration(ms)}, and answered nobody. ` +
  'The nodes are not to blame: look at its host, or its CPU limit';

/** Watches probes, agents and what clients get, and keeps the conditions that every verdict rests on. */
export class Monitor implements AccessObserver {
  readonly traffic = new Traffic();
  /** By pool. */
  readonly requestLogs = new Map<string, RequestLog>();
  pausedMs = 0;
  private readonly conditions: Conditions;
  private pauses: PauseWatch;
  private readonly told = new Map<string, string>();
  private timer: Timer | undefined;
  private ticks = 0;

  constructor(private readonly host: MonitorHost) {
    this.conditions = new Conditions(host.clock);
    this.pauses = new PauseWatch(host.clock);
  }

  /** What is wrong with the balancer itself, as far as the monitor can tell. */
  get warnings(): string[] {
    const { last } = this.pauses;
    const isRecent = last && this.host.clock.now() - last.endedAt < PAUSE_SHOWN_MS;
    return isRecent ? [describePause(last.ms)] : [];
  }

  start(): void {
    this.host.record({ kind: 'start', message: 'The balancer started' });
    this.pauses = new PauseWatch(this.host.clock);
    this.timer = repeat(this.host.clock, TICK_MS, () => this.tick());
  }

  stop(): void {
    if (this.timer) this.host.record({ kind: 'stop', message: 'The balancer was told to stop' });
    this.timer?.cancel();
    this.timer = undefined;
  }

  finished(trace: Trace, call: Call | undefined, address: string | undefined): void {
    let log = this.requestLogs.get(trace.pool);
    if (!log) this.requestLogs.set(trace.pool, (log = new RequestLog()));
    log.add(trace, call?.longPoll === true);
    // Each call of a batch has been counted by itself.
    if (trace.kind !== 'batch') this.traffic.count(trace, call, address);
  }

  /** Takes a fresh look. Conditions stand still while the balancer stops, and just after a pause. */
  review(): { pools: PoolFacts[]; conditions: Condition[] } {
    const pools = this.host.pools.map((pool) => factsOf(pool, this.host.planner));
    if (this.timer && !this.notePause()) {
      this.conditions.forget(unobservableIn(pools));
      const changes = this.conditions.update(pools.flatMap((pool) => this.symptomsOf(pool)));
      this.announce(changes);
      for (const pool of pools) this.tellModules(pool);
    }
    return { pools, conditions: this.conditions.list() };
  }

  private tick(): void {
    const isNewSecond = ++this.ticks % TICKS_A_SECOND === 0;
    const size = this.host.pools.reduce((sum, { fleet }) => sum + fleet.nodes.length, 0);
    if (!isNewSecond && size > SMALL_FLEET) return void this.notePause();
    const { pools } = this.review();
    if (!isNewSecond) return;
    const members = new Set(pools.flatMap(({ nodes }) => nodes.map(({ name }) => name)));
    const now = this.host.clock.now();
    this.traffic.roll(now, members);
    for (const pool of pools) {
      const { latencies } = this.traffic.pools.of(pool.name);
      const isSlow = areProbesSlow(pool);
      for (const latency of latencies.values()) latency.roll(now, isSlow);
      for (const { name, probeMs } of pool.nodes) this.traffic.nodes.of(name).probeMs = probeMs;
    }
    for (const name of this.told.keys()) if (!members.has(name)) this.told.delete(name);
    for (const [pool, log] of this.requestLogs)
      log.follow(this.traffic.pools.of(pool).recent.medianMs);
  }

  /** Gives whether a pause casts doubt on what is seen now. */
  private notePause(): boolean {
    const ms = this.pauses.check();
    if (ms !== undefined) {
      this.pausedMs += ms;
      this.host.record({ kind: 'paused', message: describePause(ms) });
    }
    const { isInDoubt } = this.pauses;
    if (isInDoubt) this.traffic.excuseNodes();
    return isInDoubt;
  }

  private symptomsOf(pool: PoolFacts): Symptom[] {
    const { traffic, host } = this;
    const ofNodes = pool.nodes.flatMap((node) => {
      const { errors } = traffic.nodes.of(node.name);
      // Requests that died with a node say nothing of how it works once it is back.
      for (const ledger of errors.keys()) if (isAway(node.ledgers[ledger])) errors.delete(ledger);
      const wasBusy = this.conditions.wasSeen({ pool: pool.name, node: node.name, topic: 'busy' });
      return nodeSymptoms(node, pool, errors, wasBusy);
    });
    const ofPool = traffic.pools.of(pool.name);
    return [
      ...ofNodes,
      ...poolSymptoms(pool, ofPool, host.takesTraffic),
      ...slowSymptoms(pool, ofPool.latencies, (node) => traffic.nodes.of(node)),
      ...incidentSymptoms(pool.name, host.store.recentEvents(Infinity), host.clock.wall()),
    ];
  }

  private announce(changes: readonly Change[]): void {
    if (changes.length === 0) return;
    const unwell = new Set(this.conditions.list().map(({ node }) => node));
    for (const change of changes) {
      const { kind, reason, ending, isOnRecord, pool, ledger, node } = change.symptom;
      if (ending === undefined) continue;
      if (change.type === 'began') {
        if (!isOnRecord) this.host.record({ kind, message: reason, pool, ledger, node });
      } else {
        // A node has recovered only once nothing at all is wrong with it.
        const isWell = node === undefined || !unwell.has(node);
        const message = `${ending}, after ${formatDuration(change.lastedMs)}`;
        this.host.record({ kind: isWell ? 'recovered' : 'resolved', message, pool, node });
      }
    }
  }

  private tellModules({ name: pool, nodes }: PoolFacts): void {
    const { health, clock } = this.host;
    for (const { name, ledgers, version, drained } of nodes) {
      const news = {
        healthy: !drained && SOUND.has(ledgers[MAIN]?.state ?? ''),
        version: version ?? undefined,
      };
      const summary = JSON.stringify(news);
      if (summary === this.told.get(name)) continue;
      this.told.set(name, summary);
      health.observe(name, { type: 'condition', at: clock.wall(), pool, ...news });
    }
  }
}

/**
 * Tells the conditions that can no longer be observed, and so must not be said to be over: their
 * subject has left, or a graver trouble hides them, as a ledger that is down hides its halt.
 */
function unobservableIn(pools: readonly PoolFacts[]): (symptom: Symptom) => boolean {
  const known = new Map(
    pools.map(({ name, nodes, ledgers }) => [
      name,
      { ledgers, nodes: new Map(nodes.map((node) => [node.name, node])) },
    ]),
  );
  return ({ kind, topic, pool = '', ledger, node }) => {
    const members = known.get(pool);
    if (!members) return true;
    if (node !== undefined) {
      const facts = members.nodes.get(node);
      if (!facts) return true;
      return kind === 'busy'
        ? facts.agent !== 'reporting'
        : kind === 'slow' && isAway(facts.ledgers[MAIN]);
    }
    if (ledger === undefined) return false;
    const facts = members.ledgers.find(({ name }) => name === ledger);
    return !facts || (!facts.serving && !topic.startsWith(READS));
  };
}
