import { z } from 'zod';
import type { LogBatch, LogEvent, ModuleContext } from '../../health/module.js';
import { parseJson } from '../../parse-json.js';
import { Detector, type Track } from '../detection/detector.js';
import type { Finding } from '../detection/finding.js';
import { logModel, type LogModel } from '../detection/model.js';
import { Journal, savedJournal } from './journal.js';
import { Student, type Train } from './student.js';

/** Events scored between two assessments. The rest of a flood is skipped. */
const MAX_QUEUED = 2000;
/** Entries this close to an anomaly are not learnt from. */
const SUSPECT_MS = 15_000;

const savedLog = z.object({
  format: z.literal(1),
  edition: z.object({ series: z.int(), version: z.string().optional() }),
  model: logModel,
  journal: savedJournal,
  learntFrom: z.int(),
});

/** What a model is true of: one agent's template ids, and one version of the node. */
export type Edition = z.infer<typeof savedLog>['edition'];

export const sameEdition = (a: Edition, b: Edition): boolean =>
  a.series === b.series && (a.version ?? b.version) === (b.version ?? a.version);

export interface Place {
  readonly file: string;
  readonly event: LogEvent;
}

export interface Sighting extends Place {
  readonly finding: Finding;
  /** A new kind of line below error level. It is reported once, and then learnt. */
  readonly harmless: boolean;
}

export interface WatchSettings {
  readonly storage: Pick<ModuleContext, 'load' | 'save'>;
  readonly train: Train;
  readonly learnForMs: number;
}

/** One log of one node: learns it, then scores it. */
export class WatchedLog {
  private readonly journal: Journal;
  private readonly student: Student;
  private detector: Detector<Place> | undefined;
  private track: Track = {};
  private last: Place | undefined;
  private quietMs = 0;
  private queued = 0;
  private suspectUntil = 0;
  private closed = false;
  private readonly newcomers = new Set<number>();

  constructor(
    private readonly key: string,
    public edition: Edition,
    private readonly settings: WatchSettings,
  ) {
    const stored = parseJson(savedLog, new TextDecoder().decode(settings.storage.load(key)));
    const saved = stored && sameEdition(stored.edition, edition) ? stored : undefined;
    this.edition = { ...edition, version: edition.version ?? saved?.edition.version };
    this.journal = new Journal(saved?.journal);
    this.student = new Student(
      this.journal,
      settings.train,
      settings.learnForMs,
      (model) => this.adopt(model),
      saved?.learntFrom,
    );
    this.detector = saved && new Detector(saved.model);
  }

  get scoring(): boolean {
    return this.detector !== undefined;
  }

  get note(): string | undefined {
    return this.student.note;
  }

  observe({ at, file, events, dropped }: LogBatch, healthy: boolean): void {
    if (dropped) this.interrupt();
    for (const event of events) {
      const { template, time, offset } = event;
      if (this.journal.isChatter(template)) continue;
      // The file was truncated, or an agent that crashed is repeating itself.
      if (file === this.last?.file && offset <= this.last.event.offset) this.interrupt();
      if (++this.queued > MAX_QUEUED && this.detector) {
        this.interrupt();
        return;
      }
      this.last = { file, event };
      this.quietMs = 0;
      this.journal.add({ at, template, time, normal: healthy && at > this.suspectUntil });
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
    this.journal.interrupt();
  }

  markNormal(from: number, to: number): void {
    if (this.suspectUntil - SUSPECT_MS <= to) {
      this.suspectUntil = 0;
      this.track = {};
    }
    if (this.journal.mark(from, to, true)) this.student.request(true);
  }

  /** What is new since the last call. A silence is reported for as long as it lasts. */
  check(now: number): Sighting[] {
    this.queued = 0;
    const found = this.detector?.flush() ?? [];
    const silence = this.detector?.checkSilence(this.track, this.quietMs);
    if (silence && this.last) found.push({ place: this.last, finding: silence });

    const sightings = (this.student.corrected ? [] : found).flatMap(
      ({ place, finding }): Sighting[] => {
        // A node that is quicker than usual is not sick.
        if (finding.reason === 'timing' && finding.actualMs < finding.expectedMs) return [];
        const { template, level = 'unknown' } = place.event;
        const harmless =
          finding.reason === 'unseen' && ['trace', 'debug', 'info', 'warn'].includes(level);
        if (harmless && this.newcomers.has(template)) return [];
        if (harmless) this.newcomers.add(template);
        return [{ ...place, finding, harmless }];
      },
    );
    if (sightings.some(({ harmless }) => harmless)) this.student.request(false);
    if (sightings.some(({ harmless }) => !harmless)) {
      this.journal.mark(now - SUSPECT_MS, Infinity, false);
      this.suspectUntil = now + SUSPECT_MS;
    }
    this.student.tick(now);
    return sightings;
  }

  close(): void {
    this.closed = true;
    this.detector?.dispose();
  }

  private adopt(model: LogModel): void {
    if (this.closed) return;
    const detector = new Detector<Place>(model);
    this.detector?.dispose();
    this.detector = detector;
    this.track = {};
    this.journal.forgetChatter(model.chatter);
    const saved: z.infer<typeof savedLog> = {
      format: 1,
      edition: this.edition,
      model,
      journal: this.journal.save(),
      learntFrom: this.student.learntFrom,
    };
    this.settings.storage.save(this.key, Buffer.from(JSON.stringify(saved)));
  }
}
