import type { Anomaly, LogBatch, NodeCondition, Observation } from '../../health/module.js';
import { explain, KINDS } from '../detection/finding.js';
import { seriesOf, streamOf } from './naming.js';
import { sameEdition, WatchedLog, type Sighting, type WatchSettings } from './watched-log.js';

const MAX_LOGS = 16;
/** An agent that sends no sample for this long was out of touch, and entries may be lost. */
const HEARTBEAT_GAP_MS = 5000;
/** A burst of findings of one kind is one strike. */
const STRIKE_GAP_MS = 5000;
const STRIKES_KEPT_MS = 600_000;
/** The same finding is listed again no sooner than this. */
const REPEAT_MS = 60_000;
const ANOMALIES_KEPT = 10;

/** A reason to take traffic away. */
export interface Strike {
  readonly at: number;
  readonly kind: string;
  /** The share of its traffic that the node loses at first. */
  readonly weight: number;
  /** Every other node had one like it at the time, so the node is not to blame. */
  shared?: boolean;
}

/** All that the detector knows of one node. */
export class WatchedNode {
  condition: NodeCondition | undefined;
  strikes: Strike[] = [];
  private listed: { key: string; anomaly: Anomaly }[] = [];
  private readonly logs = new Map<string, WatchedLog>();
  private version: string | undefined;
  private heardAt = -Infinity;

  constructor(
    private readonly name: string,
    private readonly settings: WatchSettings,
  ) {}

  get anomalies(): Anomaly[] {
    return this.listed.map(({ anomaly }) => anomaly);
  }

  get note(): string {
    if (this.logs.size === 0) return 'no logs yet: start its agent with --log';
    return [...this.logs]
      .map(([stream, { note }]) => `${stream}: ${note ?? 'watching'}`)
      .join('; ');
  }

  /** Whether an anomaly on this node would be noticed. */
  isScoring(now: number): boolean {
    return (
      now - this.heardAt < HEARTBEAT_GAP_MS && [...this.logs.values()].some((log) => log.scoring)
    );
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
    for (const log of this.logs.values()) {
      for (const sighting of log.check(now)) this.record(sighting, now);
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
      const edition = { ...log.edition, version };
      if (sameEdition(log.edition, edition))
        log.edition = { ...edition, version: version ?? log.edition.version };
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
    const edition = { series: seriesOf(first.template), version: this.version };
    if (known && sameEdition(known.edition, edition)) return known;
    if (known) this.discard(stream);
    if (this.logs.size < MAX_LOGS) {
      this.logs.set(
        stream,
        new WatchedLog(JSON.stringify([this.name, stream]), edition, this.settings),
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

  private record({ finding, file, event, harmless }: Sighting, at: number): void {
    const kind = KINDS[finding.reason];
    const severe = finding.reason === 'unseen' && ['error', 'fatal'].includes(event.level ?? '');
    const weight = harmless ? 0.2 : severe ? 0.8 : 0.5;
    const echo = this.strikes.some(
      (each) => each.kind === kind && each.weight >= weight && at - each.at < STRIKE_GAP_MS,
    );
    if (!echo) this.strikes.push({ at, kind, weight });

    const key = `${finding.reason} ${event.template}`;
    if (echo || this.listed.some((each) => each.key === key && at - each.anomaly.at < REPEAT_MS))
      return;
    const level = event.level ? ` (${event.level})` : '';
    const message =
      `${explain(finding, (id) => `template #${id}${id === event.template ? level : ''}`)}. ` +
      `On its host: chainvane logs show ${shellWord(file)} --offset ${event.offset}`;
    this.listed = [...this.listed, { key, anomaly: { at, kind, message } }].slice(-ANOMALIES_KEPT);
  }
}

/** The command is meant to be pasted, and the file's name comes from the agent. */
function shellWord(text: string): string {
  return /^[\w./][\w./-]*$/.test(text)
    ? text
    : `'${text.replace(/\p{Cc}/gu, '?').replaceAll("'", `'\\''`)}'`;
}
