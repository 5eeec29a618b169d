import type { LogBatch, LogEvent, ModuleContext } from '../../health/module.js';
import type { LogAnomaly } from '../detection/anomaly.js';
import { Detector, type Track } from '../detection/detector.js';
import type { LogModel } from '../detection/model.js';
import { isError } from '../reading/level.js';
import { ReadingCheck } from '../reading/warnings.js';
import { findCycle } from './cycle.js';
import { Journal } from './journal.js';
import { Retrainer, type Train } from './retrainer.js';
import { decodeSavedLog, encodeSavedLog, sameScope, type ModelScope } from './saved-log.js';
import { WorkCheck, type CyclePosition, type WorkFault } from './work-check.js';

/** Events scored between two assessments. The rest of a flood is skipped. */
const MAX_QUEUED = 2000;
/** Entries this close to a fault are not learnt from. */
const SUSPECT_MS = 15_000;

interface Place extends CyclePosition {
  readonly file: string;
  readonly event: LogEvent;
}

export interface LocatedAnomaly extends Place {
  readonly anomaly: LogAnomaly;
}

export interface WatchSettings {
  readonly storage: Pick<ModuleContext, 'load' | 'save'>;
  readonly train: Train;
  readonly learnForMs: number;
}

/** One log of one node: learns it, then scores it. */
export class WatchedLog {
  readonly reading = new ReadingCheck();
  readonly work = new WorkCheck();
  private readonly journal: Journal;
  private readonly retrainer: Retrainer;
  private detector: Detector<Place> | undefined;
  private track: Track = {};
  private last: Place | undefined;
  private quietMs = 0;
  private queued = 0;
  private suspectUntil = 0;
  private closed = false;
  /** Unseen templates below error level. Each is reported once, and then learnt. */
  private readonly newcomers = new Set<number>();

  constructor(
    private readonly key: string,
    public scope: ModelScope,
    private readonly settings: WatchSettings,
  ) {
    const stored = decodeSavedLog(settings.storage.load(key));
    const saved = stored && sameScope(stored.scope, scope) ? stored : undefined;
    this.scope = { ...scope, version: scope.version ?? saved?.scope.version };
    this.journal = new Journal(saved?.journal);
    this.retrainer = new Retrainer(
      this.journal,
      settings.train,
      settings.learnForMs,
      (model) => this.adopt(model),
      saved?.learntFrom,
    );
    if (saved) this.scoreWith(saved.model);
  }

  get scoring(): boolean {
    return this.detector !== undefined;
  }

  get note(): string {
    const reportsOnly = this.scoring && this.work.cycle.size === 0;
    const watching = reportsOnly
      ? 'watching, but no regular cycle shows, so it moves no traffic'
      : 'watching';
    return this.retrainer.note ?? watching;
  }

  observe({ at, file, events, dropped }: LogBatch, healthy: boolean): void {
    if (dropped) this.interrupt();
    for (const event of events) {
      const { template, time, offset, level } = event;
      this.reading.add(template, time);
      if (this.journal.isBackground(template)) continue;
      // The file was truncated, or an agent that crashed is repeating itself.
      if (file === this.last?.file && offset <= this.last.event.offset) this.interrupt();
      if (++this.queued > MAX_QUEUED && this.detector) {
        this.interrupt();
        this.quietMs = 0;
        return;
      }
      const kind = this.detector?.kindOf(event) ?? 'event';
      this.last = { file, event, ...this.work.observe(event, kind, at) };
      this.quietMs = 0;
      // A new error stays worth reporting until the operator says that it is normal.
      const normal = healthy && at > this.suspectUntil && !(kind === 'unseen' && isError(level));
      this.journal.add({ at, template, time, normal });
      this.detector?.push(this.track, event, this.last);
    }
  }

  /** The agent was in touch for this long, so a silence is the log's own. */
  heardAgent(ms: number): void {
    this.quietMs += ms;
  }

  /** Entries were lost, so what comes next is not judged by what came before. */
  interrupt(): void {
    this.track = {};
    this.work.interrupt();
    this.journal.interrupt();
  }

  markNormal(from: number, to: number): void {
    if (this.suspectUntil - SUSPECT_MS <= to) {
      this.suspectUntil = 0;
      this.track = {};
    }
    if (this.journal.mark(from, to, true)) this.retrainer.request(true);
  }

  /** What is new since the last call. A silence is reported for as long as it lasts. */
  check(now: number): { anomalies: LocatedAnomaly[]; faults: WorkFault[] } {
    this.queued = 0;
    const found = (this.detector?.flush() ?? []).map(({ place, anomaly }) => ({
      ...place,
      anomaly,
    }));
    const silence = this.detector?.checkSilence(this.track, this.quietMs);
    if (silence && this.last) found.push({ ...this.last, anomaly: silence });

    const { corrected } = this.retrainer;
    const anomalies = corrected ? [] : found.filter((each) => this.isNews(each));
    const faults = this.work.faults(anomalies, now).filter(() => !corrected);
    if (faults.length > 0) {
      this.journal.mark(now - SUSPECT_MS, Infinity, false);
      this.suspectUntil = now + SUSPECT_MS;
    }
    this.retrainer.tick(now);
    return { anomalies, faults };
  }

  close(): void {
    this.closed = true;
    this.detector?.dispose();
  }

  private isNews({ anomaly, event: { template, level } }: LocatedAnomaly): boolean {
    // A node that is quicker than usual is not sick.
    if (anomaly.reason === 'timing') return anomaly.actualMs > anomaly.expectedMs;
    if (anomaly.reason !== 'unseen' || isError(level)) return true;
    if (this.newcomers.has(template)) return false;
    this.newcomers.add(template);
    this.retrainer.request(false);
    return true;
  }

  private scoreWith(model: LogModel): void {
    const detector = new Detector<Place>(model);
    this.detector?.dispose();
    this.detector = detector;
    this.track = {};
    this.journal.forgetBackground(model.background);
    this.work.cycle = findCycle(this.journal.timeline());
  }

  private adopt(model: LogModel): void {
    if (this.closed) return;
    this.scoreWith(model);
    const { scope, journal, retrainer } = this;
    const saved = { scope, model, journal: journal.save(), learntFrom: retrainer.learntFrom };
    this.settings.storage.save(this.key, encodeSavedLog(saved));
  }
}
