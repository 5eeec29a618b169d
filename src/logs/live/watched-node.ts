import type { Anomaly, LogBatch, NodeCondition, Observation } from '../../health/module.js';
import { explain, KINDS } from '../detection/anomaly.js';
import { isError } from '../reading/level.js';
import { seriesOf, streamOf } from './naming.js';
import { sameScope } from './saved-log.js';
import { WatchedLog, type LocatedAnomaly, type WatchSettings } from './watched-log.js';
import type { WorkFault } from './work-check.js';

const MAX_LOGS = 16;
/** An agent that sends no sample for this long was out of touch, and entries may be lost. */
const HEARTBEAT_GAP_MS = 5000;
/** A burst of faults of one kind is one strike, and a burst of anomalies is listed once. */
const BURST_MS = 5000;
const STRIKES_KEPT_MS = 600_000;
/** The same anomaly is listed again no sooner than this. */
const REPEAT_MS = 60_000;
const ANOMALIES_KEPT = 10;
/** A node that is back in service gets this long to pick up its cycle. */
const RETURN_MS = 15_000;

/** The share of its traffic that a node loses at first. */
const WEIGHTS: Record<WorkFault, number> = {
  skipped: 0.5,
  stalled: 0.5,
  silent: 0.5,
  failing: 0.8,
};

/** A reason to take traffic away. */
export interface Strike {
  readonly at: number;
  readonly fault: WorkFault;
  readonly weight: number;
  /** Other nodes were in trouble at the time too, so this one is not to blame. */
  shared?: boolean;
}

/** All that the detector knows of one node. */
export class WatchedNode {
  condition: NodeCondition | undefined;
  strikes: Strike[] = [];
  private listed: { key: string; burst: string; anomaly: Anomaly }[] = [];
  private readonly logs = new Map<string, WatchedLog>();
  private version: string | undefined;
  private heardAt = -Infinity;
  private outOfServiceAt = -Infinity;

  constructor(
    private readonly name: string,
    private readonly settings: WatchSettings,
  ) {}

  get anomalies(): Anomaly[] {
    return this.listed.map(({ anomaly }) => anomaly);
  }

  get note(): string {
    if (this.logs.size === 0) return 'no logs yet: start its agent with --log';
    return [...this.logs].map(([stream, { note }]) => `${stream}: ${note}`).join('; ');
  }

  get warnings(): string[] {
    return [...this.logs].flatMap(([stream, { reading }]) =>
      reading.warnings.map((warning) => `${stream}: ${warning}`),
    );
  }

  /** Whether an anomaly on this node would be noticed. */
  isScoring(now: number): boolean {
    return (
      now - this.heardAt < HEARTBEAT_GAP_MS && [...this.logs.values()].some((log) => log.scoring)
    );
  }

  /** Whether it had a fault, or was slow, within `ms` of a moment. */
  wasTroubled(moment: number, ms: number): boolean {
    const delays = this.anomalies.filter(({ kind }) => kind === 'delay');
    return [...this.strikes, ...delays].some(({ at }) => Math.abs(at - moment) < ms);
  }

  observe(observation: Observation): void {
    switch (observation.type) {
      case 'log':
        this.logOf(observation)?.observe(observation, this.condition?.healthy ?? false);
        break;
      case 'sample':
        this.hear(observation.at);
        break;
      case 'condition':
        this.update(observation);
        break;
      case 'normal':
        this.markNormal(observation.from, observation.to);
        break;
    }
  }

  check(now: number): void {
    this.strikes = this.strikes.filter(({ at }) => now - at < STRIKES_KEPT_MS);
    if (!this.condition?.healthy) this.outOfServiceAt = now;
    const logs = [...this.logs.values()];
    // A restart ends whatever was wrong, and shakes up all of the node's logs.
    const booting = logs.some(({ work }) => work.isBooting(now));
    if (booting) this.strikes = [];
    const answerable = !booting && now - this.outOfServiceAt > RETURN_MS;
    for (const [stream, log] of this.logs) {
      const { anomalies, faults } = log.check(now);
      for (const anomaly of anomalies) this.list(stream, anomaly, now);
      for (const fault of answerable ? faults : []) this.strike(fault, now);
    }
  }

  close(): void {
    for (const log of this.logs.values()) log.close();
  }

  private hear(at: number): void {
    const elapsed = at - this.heardAt;
    this.heardAt = at;
    for (const log of this.logs.values()) {
      if (elapsed > HEARTBEAT_GAP_MS) log.interrupt();
      else log.heardAgent(Math.max(0, elapsed));
    }
  }

  private update(condition: NodeCondition): void {
    this.condition = condition;
    const { version = this.version } = condition;
    this.version = version;
    for (const [stream, log] of this.logs) {
      const scope = { ...log.scope, version };
      if (sameScope(log.scope, scope))
        log.scope = { ...scope, version: version ?? log.scope.version };
      else this.discard(stream);
    }
  }

  private markNormal(from: number, to: number): void {
    const outside = (at: number): boolean => at < from || at > to;
    this.strikes = this.strikes.filter(({ at }) => outside(at));
    this.listed = this.listed.filter(({ anomaly }) => outside(anomaly.at));
    for (const log of this.logs.values()) log.markNormal(from, to);
  }

  private logOf({ file, events: [first] }: LogBatch): WatchedLog | undefined {
    const stream = streamOf(file);
    const known = this.logs.get(stream);
    if (!first) return known;
    const scope = { series: seriesOf(first.template), version: this.version };
    if (known && sameScope(known.scope, scope)) return known;
    if (known) this.discard(stream);
    if (this.logs.size < MAX_LOGS) {
      this.logs.set(
        stream,
        new WatchedLog(JSON.stringify([this.name, stream]), scope, this.settings),
      );
    }
    return this.logs.get(stream);
  }

  /** The log is learnt afresh, and until then nothing is held against the node. */
  private discard(stream: string): void {
    this.logs.get(stream)?.close();
    this.logs.delete(stream);
    this.strikes = [];
  }

  private strike(fault: WorkFault, at: number): void {
    if (this.strikes.some((each) => each.fault === fault && at - each.at < BURST_MS)) return;
    this.strikes.push({ at, fault, weight: WEIGHTS[fault] });
  }

  private list(stream: string, { anomaly, file, event }: LocatedAnomaly, at: number): void {
    const kind = KINDS[anomaly.reason];
    const burst = `${stream} ${kind} ${isError(event.level)}`;
    const key = `${anomaly.reason} ${event.template}`;
    const repeats = this.listed.some((each) => {
      const age = at - each.anomaly.at;
      return (each.burst === burst && age < BURST_MS) || (each.key === key && age < REPEAT_MS);
    });
    if (repeats) return;
    const level = event.level ? ` (${event.level})` : '';
    const message =
      `${explain(anomaly, (id) => `template #${id}${id === event.template ? level : ''}`)}. ` +
      `On its host: chainvane logs show ${shellWord(file)} --offset ${event.offset}`;
    this.listed = [...this.listed, { key, burst, anomaly: { at, kind, message } }].slice(
      -ANOMALIES_KEPT,
    );
  }
}

/** The command is meant to be pasted, and the file's name comes from the agent. */
function shellWord(text: string): string {
  return /^[\w./][\w./-]*$/.test(text)
    ? text
    : `'${text.replace(/\p{Cc}/gu, '?').replaceAll("'", `'\\''`)}'`;
}
