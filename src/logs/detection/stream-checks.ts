import { FIRST_EVENT, lastSymbol, toDelay, toMs } from '../tcn/window.js';
import type { LogAnomaly } from './anomaly.js';
import { learnArrivals, type Judged } from './delays.js';
import type { LogModel, Sequence, StreamModel } from './model.js';
import { learnPairs, PairTable } from './pairs.js';
import { gaussianOf, largest } from './statistics.js';

/** An anomaly is this many times less probable than the same event ever was in normal logs. */
const MARGIN = 10;
const MAX_THRESHOLD = 0.01;
/** A network is too sure of which way a branch will go, so a pair seen before must be rarer still. */
const FAMILIAR = 100;
const EXPECTED = 0.5;
const DELAY_DEVIATIONS = 3;
const DELAY_MARGIN = 1.25;
/** The share of its lateness that a log carries over to the next step. */
const CARRY = 0.9;
/** A new pair counts once the first event was seen this often for each successor that it has. */
const PAIR_EVIDENCE = 3;

/** What is known of an endless log before the network is trained. */
export type StreamTables = Pick<StreamModel, 'pairs' | 'arrivals'>;

export const learnTables = (
  sequences: readonly Sequence[],
  events: readonly number[],
): StreamTables => ({
  pairs: learnPairs(sequences),
  arrivals: learnArrivals(sequences, events),
});

/**
 * By event, the most delay that the network is shown. It would draw firm conclusions from a wait
 * longer than any that it was trained on, or from one whose length is only chance.
 */
export function delayCaps({ pairs, arrivals }: StreamTables, events: readonly number[]): number[] {
  return events.map((event, i) => {
    const gaps = pairs.filter(({ to }) => to === event).map(({ longestMs }) => longestMs);
    return arrivals[i] === 'random' ? 0 : toDelay(largest(gaps));
  });
}

/**
 * Sets limits for each event by itself. Where work runs side by side, a few events can land
 * anywhere and always surprise the network. One threshold for all would sink to their level.
 */
export function learnStream(tables: StreamTables, normal: readonly Judged[]): StreamModel {
  const byEvent = tables.arrivals.map((): Judged[] => []);
  for (const step of normal) byEvent[step.symbol - FIRST_EVENT]!.push(step);
  return {
    ...tables,
    thresholds: byEvent.map((steps) =>
      steps.reduce(
        (least, { prediction }) => Math.min(least, prediction.probability / MARGIN),
        steps.length > 0 ? MAX_THRESHOLD : 0,
      ),
    ),
    delayMargins: byEvent.map((steps) => {
      const errors = steps.map(({ delay, prediction }) => delay - prediction.delay);
      const { mean, deviation } = gaussianOf(errors.filter(Number.isFinite));
      return mean + DELAY_DEVIATIONS * deviation;
    }),
  };
}

/** How far behind the network's predictions the last few steps have fallen. */
export interface Pace {
  lateMs?: number;
}

/** Judges the steps of an endless log: first by the network, then by the table of pairs. */
export class StreamChecks {
  private readonly pairs: PairTable;

  constructor(
    private readonly model: LogModel,
    private readonly limits: StreamModel,
  ) {
    this.pairs = new PairTable(limits.pairs);
  }

  check(step: Judged, pace: Pace): LogAnomaly | undefined {
    return this.checkOrder(step) ?? this.checkPace(step, pace) ?? this.checkPair(step);
  }

  private checkOrder({ window, symbol, prediction }: Judged): LogAnomaly | undefined {
    const { probability, likeliest } = prediction;
    const [template, expected] = [this.templateOf(symbol), this.templateOf(likeliest)];
    const familiar = this.pairs.get(this.templateOf(lastSymbol(window)), template);
    const threshold = this.limits.thresholds[symbol - FIRST_EVENT]! / (familiar ? FAMILIAR : 1);
    if (probability >= threshold || this.isChance(template, expected)) return undefined;
    return { reason: 'unlikely', by: 'network', template, expected, probability };
  }

  /** Lateness adds up, so that a run of slow steps shows where no single one would. */
  private checkPace({ symbol, delay, prediction }: Judged, pace: Pace): LogAnomaly | undefined {
    const { delays } = this.model;
    if (!delays || Number.isNaN(delay)) return undefined;
    // The predicted delay is that of the predicted event, and says nothing of another.
    if (prediction.probability < EXPECTED || this.arrivalOf(this.templateOf(symbol)) === 'random') {
      pace.lateMs = 0;
      return undefined;
    }
    const margin = this.limits.delayMargins[symbol - FIRST_EVENT]!;
    const allowedMs = DELAY_MARGIN * toMs(prediction.delay + margin);
    const carriedMs = CARRY * (pace.lateMs ?? 0);
    pace.lateMs = Math.max(0, carriedMs + toMs(delay) - allowedMs);
    if (pace.lateMs <= delays.slack) return undefined;
    pace.lateMs = 0;
    return {
      reason: 'timing',
      by: 'network',
      template: this.templateOf(symbol),
      expectedMs: Math.round(toMs(prediction.delay)),
      actualMs: Math.round(carriedMs + toMs(delay)),
    };
  }

  private checkPair({ window, symbol, delay, prediction }: Judged): LogAnomaly | undefined {
    const [previous, template] = [this.templateOf(lastSymbol(window)), this.templateOf(symbol)];
    const pair = this.pairs.get(previous, template);
    if (pair) {
      const actualMs = Math.round(toMs(delay));
      const limitMs =
        this.arrivalOf(template) === 'random'
          ? this.pairs.widestGapLimit
          : this.pairs.gapLimit(previous, template);
      return actualMs > limitMs + (this.model.delays?.slack ?? 0)
        ? { reason: 'timing', by: 'lookup', template, expectedMs: pair.longestMs, actualMs }
        : undefined;
    }
    const usual = this.pairs.from(previous);
    const seen = usual.reduce((sum, { count }) => sum + count, 0);
    if (!usual[0] || seen < PAIR_EVIDENCE * usual.length) return undefined;
    if (this.isChance(template, usual[0].to)) return undefined;
    const { probability } = prediction;
    return { reason: 'unlikely', by: 'lookup', template, expected: usual[0].to, probability };
  }

  /** Which of two pieces of work begins first is chance, if either begins at random. */
  private isChance(came: number, expected: number): boolean {
    const arrivals = [this.arrivalOf(came), this.arrivalOf(expected)];
    return arrivals.includes('random') && !arrivals.includes('prompt');
  }

  private arrivalOf(template: number): StreamModel['arrivals'][number] | undefined {
    return this.limits.arrivals[this.model.events.indexOf(template)];
  }

  private templateOf(symbol: number): number {
    return this.model.events[symbol - FIRST_EVENT]!;
  }
}
