import type { Prediction } from '../tcn/network.js';
import { FIRST_EVENT, toDelay, toMs, type Example } from '../tcn/window.js';
import type { DelayModel, Gaussian, Sequence, StreamModel } from './model.js';
import { gaussianOf, highestNormal, largest } from './statistics.js';

const MIN_MEAN_DELAY_MS = 10;
export const MAX_K = 30;
const MIN_SAMPLES = 10;
/** An event that follows a wait more often than this begins new work. */
const WAITING_SHARE = 0.1;
const MIN_WAIT_MS = 100;
const MIN_WIDTH = 3;
const MARGIN = 1.5;
/** A pause this short is a garbage collection or a busy disk, however regular the log was. */
const SLACK_MS = 1000;
/** Covers buffered writers, polling and the link to the balancer. */
const SILENCE_SLACK_MS = 8000;

export type Judged = Example & { readonly prediction: Prediction };

const hasWholeSeconds = (sequences: readonly Sequence[]): boolean =>
  sequences.every(({ times }) => times.every((time) => !(time % 1000)));

/** Milliseconds between events `k` apart, grouped by the later template or by the earlier. */
function gaps(
  sequences: readonly Sequence[],
  k: number,
  by: 'later' | 'earlier',
): Map<number, number[]> {
  const groups = new Map<number, number[]>();
  for (const { templates, times } of sequences) {
    for (let i = k; i < times.length; i++) {
      const gap = Math.max(0, times[i]! - times[i - k]!);
      if (Number.isNaN(gap)) continue;
      const template = templates[by === 'later' ? i : i - k]!;
      if (!groups.has(template)) groups.set(template, []);
      groups.get(template)!.push(gap);
    }
  }
  return groups;
}

/** The smallest gap at which every event's mean delay reaches 0.01 s. None without timestamps. */
export function chooseK(sequences: readonly Sequence[], most: number): number | undefined {
  for (let k = 1; k <= most; k++) {
    const groups = [...gaps(sequences, k, 'later').values()];
    if (groups.length === 0) return k > 1 ? k - 1 : undefined;
    if (groups.every((group) => gaussianOf(group).mean >= MIN_MEAN_DELAY_MS)) return k;
  }
  return most;
}

export interface DelayEvidence {
  readonly k: number;
  readonly scale: number;
  readonly events: readonly number[];
  readonly sequences: readonly Sequence[];
  readonly training: readonly Judged[];
  /** By sequence. */
  readonly validation: readonly (readonly Judged[])[];
}

export function learnDelays(evidence: DelayEvidence): DelayModel {
  const { k, scale, events, sequences, training, validation } = evidence;
  const byEvent = <T>(groups: Map<number, number[]>, sum: (ms: number[]) => T): (T | null)[] =>
    events
      .map((id) => groups.get(id) ?? [])
      .map((ms) => (ms.length < MIN_SAMPLES ? null : sum(ms)));
  const errors = training.map(({ delay, prediction }) => delay - prediction.delay);
  const model = {
    k,
    scale,
    slack: SLACK_MS + (hasWholeSeconds(sequences) ? 1000 : 0),
    width: MIN_WIDTH,
    error: gaussianOf(errors.filter(Number.isFinite)),
    own: byEvent(gaps(sequences, k, 'later'), (ms) => gaussianOf(ms.map(toDelay))),
    silence: byEvent(gaps(sequences, 1, 'earlier'), longestSilence),
  };
  const scores = validation.map((steps) => largest(steps.map((step) => delayScore(model, step))));
  return { ...model, width: Math.max(MIN_WIDTH, MARGIN * highestNormal(scores)) };
}

/** Tells steps that follow at once from those that begin new work, on a timer or by chance. */
export function learnArrivals(
  sequences: readonly Sequence[],
  events: readonly number[],
): StreamModel['arrivals'] {
  const before = gaps(sequences, 1, 'later');
  const waitMs = hasWholeSeconds(sequences) ? 1000 : MIN_WAIT_MS;
  return events.map((event) => {
    const all = before.get(event) ?? [];
    const waits = all.filter((ms) => ms > waitMs).sort((a, b) => a - b);
    if (waits.length <= WAITING_SHARE * all.length) return 'prompt';
    const at = (share: number): number => waits[Math.floor(share * waits.length)]!;
    return at(0.9) - at(0.1) > Math.max(waitMs, at(0.5) / 2) ? 'random' : 'steady';
  });
}

function longestSilence(gapsMs: number[]): number {
  const { mean, deviation } = gaussianOf(gapsMs);
  return Math.round(MARGIN * Math.max(largest(gapsMs), mean + 6 * deviation) + SILENCE_SLACK_MS);
}

/** How far out a delay is, in deviations: the lesser of its two departures, as both must hold. */
export function delayScore(model: DelayModel, { symbol, delay, prediction }: Judged): number {
  const own = model.own[symbol - FIRST_EVENT];
  if (!own || !(Math.abs(toMs(delay) - toMs(own.mean)) > model.slack)) return 0;
  return Math.min(departure(delay - prediction.delay, model.error), departure(delay, own));
}

const departure = (value: number, { mean, deviation }: Gaussian): number =>
  Math.abs(value - mean) / deviation;
