import { weightsFromText } from '../../neural/weights-text.js';
import { Network } from '../tcn/network.js';
import { Context, END, FIRST_EVENT, lastSymbol, toMs, type Example } from '../tcn/window.js';
import { compareCounts } from './counts.js';
import { delayScore, type Judged } from './delays.js';
import type { LogAnomaly } from './anomaly.js';
import type { LogModel } from './model.js';
import { largest } from './statistics.js';
import { delayCaps, StreamChecks, type Pace } from './stream-checks.js';

export interface Observed {
  readonly template: number;
  readonly time?: number;
  /** A template with similar wording. */
  readonly like?: number;
}

/** Where one session, or one endless log, has got to. Start each with `{}`. */
export interface Track extends Pace {
  context?: Context;
  counts?: Map<number, number>;
  /** The last template, while the next step is awaited. */
  last?: number;
  /** Steps for which the window still holds an anomaly that was already reported. */
  muted?: number;
}

export type TemplateKind = 'event' | 'rare' | 'unseen';

interface Pending<Place> {
  readonly place: Place;
  readonly track: Track;
  readonly check: Example | LogAnomaly;
}

/** Steps after an anomaly that count as part of it. */
const AFTERMATH = 8;
/** The published threshold, kept for an event that may follow the one before it. */
const PLAUSIBLE_THRESHOLD = 1e-6;

/**
 * Checks events against a model. They are queued, since the network is far quicker in batches,
 * and `flush` returns the anomalies with the `Place` that each came with. The TensorFlow.js backend
 * must be ready.
 */
export class Detector<Place> {
  private readonly network: Network;
  private readonly symbols: Map<number, number>;
  private readonly background: Set<number>;
  private readonly known: Set<number>;
  private readonly stream: StreamChecks | undefined;
  private readonly caps: number[] | undefined;
  private queue: Pending<Place>[] = [];

  constructor(readonly model: LogModel) {
    const { events, background, rare, delays } = model;
    this.network = new Network({ symbols: FIRST_EVENT + events.length, delayScale: delays?.scale });
    this.network.parameters.write(weightsFromText(model.weights));
    this.symbols = new Map(events.map((template, i) => [template, FIRST_EVENT + i]));
    this.background = new Set(background);
    this.known = new Set([...events, ...background, ...rare]);
    this.stream = model.stream && new StreamChecks(model, model.stream);
    this.caps = model.stream && delayCaps(model.stream, events);
  }

  /** Whether the network places the entry, normal logs merely held it, or it is new. */
  kindOf(entry: Observed): TemplateKind {
    const template = this.standIn(entry);
    if (this.symbols.has(template) || this.background.has(template)) return 'event';
    return this.known.has(template) ? 'rare' : 'unseen';
  }

  push(track: Track, entry: Observed, place: Place): void {
    const template = this.standIn(entry);
    if (this.background.has(template)) return;
    const sessions = this.model.counts !== undefined;
    if (sessions) (track.counts ??= new Map()).set(template, (track.counts.get(template) ?? 0) + 1);

    track.last = template;
    const symbol = this.symbols.get(template);
    if (symbol === undefined) {
      if (!this.known.has(template) && this.isTooNovel(track)) {
        this.queue.push({ place, track, check: { reason: 'unseen', by: 'lookup', template } });
      }
      // What follows something rare, such as a restart, cannot be told from what came before it.
      if (!sessions) track.context = undefined;
      return;
    }
    const example = this.contextOf(track).advance(symbol, entry.time ?? NaN);
    if (sessions || example.window) this.queue.push({ place, track, check: example });
  }

  /** Checks that a session was complete. */
  end(track: Track, place: Place): void {
    if (!this.model.counts || !track.counts) return;
    const { distance, template, expected, actual } = compareCounts(this.model.counts, track.counts);
    // A session with exactly the events of a normal one is complete, in whatever order they came.
    if (distance === 0) return;
    this.queue.push({ place, track, check: this.contextOf(track).advance(END, NaN) });
    if (distance <= this.model.counts.threshold) return;
    const check = {
      reason: 'count',
      by: 'lookup',
      template,
      expectedCount: expected,
      actualCount: actual,
    } as const;
    this.queue.push({ place, track, check });
  }

  flush(): { place: Place; anomaly: LogAnomaly }[] {
    const queue = this.queue;
    this.queue = [];
    const predictions = this.network.predict(
      queue.flatMap(({ check }) => ('window' in check ? [check] : [])),
    );
    let next = 0;
    return queue.flatMap(({ place, track, check }) => {
      if (!('window' in check)) return [{ place, anomaly: check }];
      const step = { ...check, prediction: predictions[next++]! };
      if (track.muted && track.muted-- && step.symbol !== END) return [];
      const anomaly = this.stream
        ? this.stream.check(step, track)
        : (this.checkPath(step) ?? this.checkDelay(step));
      if (!anomaly) return [];
      track.muted = AFTERMATH;
      return [{ place, anomaly }];
    });
  }

  /** An anomaly if the next step of an endless log is overdue. */
  checkSilence({ last }: Track, actualMs: number): LogAnomaly | undefined {
    if (last === undefined) return undefined;
    const limits = this.model.delays?.silence ?? [];
    const symbol = this.symbols.get(last);
    // After a rare line, such as the last of a crash, the longest wait of any step is allowed.
    const longest = (): number => largest(limits.map((ms) => ms ?? 0)) || Infinity;
    const expectedMs = (symbol && limits[symbol - FIRST_EVENT]) ?? longest();
    return actualMs > expectedMs
      ? { reason: 'silent', by: 'lookup', template: last, expectedMs, actualMs }
      : undefined;
  }

  dispose(): void {
    this.network.parameters.dispose();
  }

  /** A new wording stands in for the known template that it resembles, and is judged as that. */
  private standIn({ template, like }: Observed): number {
    return !this.known.has(template) && like !== undefined && this.known.has(like)
      ? like
      : template;
  }

  private isTooNovel({ counts }: Track): boolean {
    if (!counts || !this.model.counts) return true;
    return (
      [...counts.keys()].filter((id) => !this.known.has(id)).length > this.model.counts.novelty
    );
  }

  private contextOf(track: Track): Context {
    return (track.context ??= new Context(this.model.delays?.k, this.caps));
  }

  private checkPath({ window, symbol, prediction }: Judged): LogAnomaly | undefined {
    const { events, thresholds, successors } = this.model;
    const { probability, likeliest } = prediction;
    if (probability >= (symbol === END ? thresholds.end : thresholds.path)) return undefined;
    const expected = events[likeliest - FIRST_EVENT];
    if (symbol === END) return { reason: 'stopped', by: 'network', expected, probability };
    const usual = successors[lastSymbol(window) - FIRST_EVENT];
    const plausible = usual === null || usual?.includes(events[symbol - FIRST_EVENT]!);
    // Where steps race each other, even normal orders surprise the network, and a low threshold
    // shows that. A plausible step must then be twice as surprising.
    const plausibleThreshold = Math.min(PLAUSIBLE_THRESHOLD, thresholds.path ** 2);
    if (plausible && probability >= plausibleThreshold) return undefined;
    return {
      reason: 'unlikely',
      by: 'network',
      template: events[symbol - FIRST_EVENT]!,
      expected,
      probability,
    };
  }

  private checkDelay(step: Judged): LogAnomaly | undefined {
    const { events, delays } = this.model;
    if (!delays || delayScore(delays, step) <= delays.width) return undefined;
    const index = step.symbol - FIRST_EVENT;
    const [expectedMs, actualMs] = [delays.own[index]!.mean, step.delay].map((delay) =>
      Math.round(toMs(delay)),
    ) as [number, number];
    return { reason: 'timing', by: 'network', template: events[index]!, expectedMs, actualMs };
  }
}
