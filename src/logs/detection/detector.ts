import { weightsFromText } from '../../neural/weights-text.js';
import { Network } from '../tcn/network.js';
import { Context, END, FIRST_EVENT, symbolOf, toMs, type Example } from '../tcn/window.js';
import { compareCounts } from './counts.js';
import { delayScore, type Judged } from './delays.js';
import type { Finding } from './finding.js';
import type { LogModel } from './model.js';

export interface Observed {
  readonly template: number;
  readonly time?: number;
  /** A template with similar wording. */
  readonly like?: number;
}

/** Where one session, or one endless log, has got to. Start each with `{}`. */
export interface Track {
  context?: Context;
  counts?: Map<number, number>;
  /** The last step, while the next one is awaited. */
  last?: number;
  /** Steps for which the window still holds an anomaly that was already reported. */
  muted?: number;
}

interface Pending<Place> {
  readonly place: Place;
  readonly track: Track;
  readonly check: Example | Finding;
}

/** Steps after an anomaly that count as part of it. */
const AFTERMATH = 8;
/** The published threshold, kept for an event that may follow the one before it. */
const PLAUSIBLE_THRESHOLD = 1e-6;

/**
 * Checks events against a model. They are queued, since the network is far quicker in batches,
 * and `flush` returns the findings with the `Place` that each came with. The TensorFlow.js backend
 * must be ready.
 */
export class Detector<Place> {
  private readonly network: Network;
  private readonly symbols: Map<number, number>;
  private readonly chatter: Set<number>;
  private readonly known: Set<number>;
  private queue: Pending<Place>[] = [];

  constructor(readonly model: LogModel) {
    const { events, chatter, rare, delays } = model;
    this.network = new Network({ symbols: FIRST_EVENT + events.length, delayScale: delays?.scale });
    this.network.parameters.write(weightsFromText(model.weights));
    this.symbols = new Map(events.map((template, i) => [template, FIRST_EVENT + i]));
    this.chatter = new Set(chatter);
    this.known = new Set([...events, ...chatter, ...rare]);
  }

  push(track: Track, { template: written, time = NaN, like }: Observed, place: Place): void {
    // A new wording stands in for the known event that it resembles, and is judged as that.
    const reworded = !this.known.has(written) && like !== undefined && this.known.has(like);
    const template = reworded ? like : written;
    if (this.chatter.has(template)) return;
    const sessions = this.model.counts !== undefined;
    if (sessions) (track.counts ??= new Map()).set(template, (track.counts.get(template) ?? 0) + 1);

    const symbol = this.symbols.get(template);
    if (symbol === undefined) {
      if (!this.known.has(template) && this.isTooNovel(track)) {
        this.queue.push({ place, track, check: { reason: 'unseen', template } });
      }
      // What follows something rare, such as a restart, cannot be told from what came before it.
      if (!sessions) track.context = track.last = undefined;
      return;
    }
    const example = this.contextOf(track).advance(symbol, time);
    track.last = template;
    if (sessions || example.window) this.queue.push({ place, track, check: example });
  }

  /** Checks that a session was complete. */
  end(track: Track, place: Place): void {
    if (!this.model.counts || !track.counts) return;
    const { distance, template, expected, actual } = compareCounts(this.model.counts, track.counts);
    // With all the events of some normal session, it has not stopped short, whichever came last.
    if (distance === 0) return;
    this.queue.push({ place, track, check: this.contextOf(track).advance(END, NaN) });
    if (distance <= this.model.counts.threshold) return;
    const check = {
      reason: 'count',
      template,
      expectedCount: expected,
      actualCount: actual,
    } as const;
    this.queue.push({ place, track, check });
  }

  flush(): { place: Place; finding: Finding }[] {
    const queue = this.queue;
    this.queue = [];
    const predictions = this.network.predict(
      queue.flatMap(({ check }) => ('window' in check ? [check] : [])),
    );
    let next = 0;
    return queue.flatMap(({ place, track, check }) => {
      if (!('window' in check)) return [{ place, finding: check }];
      const step = { ...check, prediction: predictions[next++]! };
      if (track.muted && track.muted-- && step.symbol !== END) return [];
      const finding = this.checkPath(step) ?? this.checkDelay(step);
      if (!finding) return [];
      track.muted = AFTERMATH;
      return [{ place, finding }];
    });
  }

  /** A finding if the next step of an endless log is overdue. */
  checkSilence({ last }: Track, actualMs: number): Finding | undefined {
    if (last === undefined) return undefined;
    const expectedMs =
      this.model.delays?.silence[this.symbols.get(last)! - FIRST_EVENT] ?? Infinity;
    return actualMs > expectedMs
      ? { reason: 'silent', template: last, expectedMs, actualMs }
      : undefined;
  }

  dispose(): void {
    this.network.parameters.dispose();
  }

  private isTooNovel({ counts }: Track): boolean {
    if (!counts || !this.model.counts) return true;
    return (
      [...counts.keys()].filter((id) => !this.known.has(id)).length > this.model.counts.novelty
    );
  }

  private contextOf(track: Track): Context {
    return (track.context ??= new Context(this.model.delays?.k));
  }

  private checkPath({ window, symbol, prediction }: Judged): Finding | undefined {
    const { events, thresholds, successors } = this.model;
    const { probability, likeliest } = prediction;
    if (probability >= (symbol === END ? thresholds.end : thresholds.path)) return undefined;
    const expected = events[likeliest - FIRST_EVENT];
    if (symbol === END) return { reason: 'stopped', expected, probability };
    const usual = successors[symbolOf(window.charCodeAt(window.length - 1)) - FIRST_EVENT];
    const plausible = usual === null || usual?.includes(events[symbol - FIRST_EVENT]!);
    // Where steps race each other, even normal orders surprise the network, and a low threshold
    // shows that. A plausible step must then be twice as surprising.
    const plausibleThreshold = Math.min(PLAUSIBLE_THRESHOLD, thresholds.path ** 2);
    if (plausible && probability >= plausibleThreshold) return undefined;
    return { reason: 'unlikely', template: events[symbol - FIRST_EVENT]!, expected, probability };
  }

  private checkDelay(step: Judged): Finding | undefined {
    const { events, delays } = this.model;
    if (!delays || delayScore(delays, step) <= delays.width) return undefined;
    const index = step.symbol - FIRST_EVENT;
    const [expectedMs, actualMs] = [delays.own[index]!.mean, step.delay].map((delay) =>
      Math.round(toMs(delay)),
    ) as [number, number];
    return { reason: 'timing', template: events[index]!, expectedMs, actualMs };
  }
}
