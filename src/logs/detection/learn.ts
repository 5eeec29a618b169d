import { UserError } from '../../errors.js';
import { useBackend } from '../../neural/backend.js';
import { weightsToText } from '../../neural/weights-text.js';
import { seededRandom } from '../../random.js';
import { fit, type OnProgress } from '../tcn/fit.js';
import { Network } from '../tcn/network.js';
import { Context, END, FIRST_EVENT, MAX_EVENTS, WINDOW, type Example } from '../tcn/window.js';
import { findBackground, keep } from './background.js';
import { learnCounts } from './counts.js';
import { chooseK, learnDelays, MAX_K, type Judged } from './delays.js';
import type { LogModel, Sequence } from './model.js';
import { gaussianOf, highestNormal, largest, tally } from './statistics.js';
import { delayCaps, learnStream, learnTables } from './stream-checks.js';
import { learnSuccessors } from './successors.js';

/** One sequence in this many is held out to set thresholds. */
const VALIDATION_EVERY = 5;
const MIN_OCCURRENCES = 5;
/** A stream is cut into about this many pieces, so that validation samples all of it. */
const STREAM_PIECES = 20;
/** An anomaly is this many times less probable than anything in normal validation data. */
const MARGIN = 10;
const MAX_THRESHOLD = 0.01;
const MAX_ERROR_SAMPLES = 10_000;

export interface TrainingSet {
  readonly sequences: readonly Sequence[];
  /** Whether each sequence is a whole session, or a stretch of an endless log. */
  readonly sessions: boolean;
  /** Background that is already known, and was left out of the sequences. */
  readonly background?: readonly number[];
  /** Learns paths alone. */
  readonly singleTask?: boolean;
}

/** Trains the network on normal logs, and sets every threshold on a held-out fifth of them. */
export async function learn(trainingSet: TrainingSet, onProgress?: OnProgress): Promise<LogModel> {
  const { sessions } = trainingSet;
  const all = trainingSet.sequences.flatMap(({ templates }) => templates);
  const background = [
    ...(trainingSet.background ?? []),
    ...(sessions ? [] : findBackground(trainingSet.sequences)),
  ];
  const foreground = trainingSet.sequences.map((each) =>
    keep(each, (id) => !background.includes(id)),
  );
  const pieces = sessions ? foreground : cut(foreground);
  const heldOut = (_: unknown, i: number): boolean => i % VALIDATION_EVERY === 1;
  const trainedOn = (_: unknown, i: number): boolean => !heldOut(_, i);

  const events = [...tally(pieces.filter(trainedOn).flatMap(({ templates }) => templates))]
    .filter(([, count]) => count >= MIN_OCCURRENCES)
    .sort((a, b) => b[1] - a[1])
    .slice(0, MAX_EVENTS)
    .map(([template]) => template);
  const symbols = new Map(events.map((template, i) => [template, FIRST_EVENT + i]));
  const rare = [...new Set(all)].filter((id) => !symbols.has(id) && !background.includes(id));
  const sequences = pieces.map((piece) => keep(piece, (id) => symbols.has(id)));

  // In an endless log, events further back belong to other work, so only the last gap is timed.
  const k = trainingSet.singleTask ? undefined : chooseK(sequences, sessions ? MAX_K : 1);
  const tables = sessions ? undefined : learnTables(sequences, events);
  const caps = tables && delayCaps(tables, events);
  const walk = ({ templates, times }: Sequence): Example[] => {
    const context = new Context(k, caps);
    const steps = templates.map((id, i) => context.advance(symbols.get(id)!, times[i]!));
    // A piece of a stream starts at an arbitrary event, which cannot be predicted.
    return sessions ? [...steps, context.advance(END, NaN)] : steps.slice(1);
  };
  const trainingSequences = sequences.filter(trainedOn);
  const training = [...trainingSequences, ...(sessions ? [] : restarts(trainingSequences))].flatMap(
    walk,
  );
  const validation = sequences.filter(heldOut).map(walk);
  if (training.length === 0 || validation.flat().length === 0) {
    throw new UserError(
      `Too little to learn from: ${all.length} entries${sessions ? ` in ${pieces.length} sessions` : ''}. ` +
        `Give a longer normal log, in which events recur at least ${MIN_OCCURRENCES} times.`,
    );
  }

  await useBackend();
  const spread = gaussianOf(training.map(({ delay }) => delay).filter(Number.isFinite)).deviation;
  const scale = Math.max(1, spread);
  const network = new Network({ symbols: FIRST_EVENT + events.length, delayScale: k && scale });
  try {
    fit(network, training, validation.flat(), onProgress);
    const judge = (examples: Example[]): Judged[] =>
      network.predict(examples).map((prediction, i) => ({ ...examples[i]!, prediction }));
    const judged = validation.map(judge);
    const stride = Math.ceil(training.length / MAX_ERROR_SAMPLES);
    const sample = judge(training.filter((_, i) => i % stride === 0));
    return {
      events,
      background,
      rare,
      weights: weightsToText(network.parameters.read()),
      thresholds: {
        path: threshold(judged.map((steps) => steps.filter(({ symbol }) => symbol !== END))),
        end: threshold(judged.map((steps) => steps.filter(({ symbol }) => symbol === END))),
      },
      delays: k
        ? learnDelays({ k, scale, events, sequences, training: sample, validation: judged })
        : undefined,
      successors: learnSuccessors(sequences, events),
      stream: tables && learnStream(tables, [...sample, ...judged.flat()]),
      counts: sessions ? learnCounts(trainingSet.sequences) : undefined,
    };
  } finally {
    network.parameters.dispose();
  }
}

function threshold(validation: Judged[][]): number {
  const surprise = (steps: Judged[]): number =>
    largest(steps.map(({ prediction }) => 1 / prediction.probability));
  return Math.min(MAX_THRESHOLD, 1 / highestNormal(validation.map(surprise)) / MARGIN);
}

const slice = ({ templates, times }: Sequence, start: number, length: number): Sequence => ({
  templates: templates.slice(start, start + length),
  times: times.slice(start, start + length),
});

function cut(streams: Sequence[]): Sequence[] {
  const total = streams.reduce((sum, { times }) => sum + times.length, 0);
  const length = Math.max(
    Math.min(2 * WINDOW, Math.ceil(total / VALIDATION_EVERY)),
    Math.ceil(total / STREAM_PIECES),
    1,
  );
  return streams.flatMap((stream) =>
    Array.from({ length: Math.ceil(stream.times.length / length) }, (_, i) =>
      slice(stream, i * length, length),
    ),
  );
}

/** Short runs from random points, since detection starts afresh after each gap or anomaly. */
function restarts(pieces: Sequence[]): Sequence[] {
  const random = seededRandom(1);
  return pieces.flatMap((piece) =>
    Array.from({ length: Math.min(piece.times.length, 30) }, () =>
      slice(piece, Math.floor(random() * piece.times.length), 2 + random() ** 2 * WINDOW),
    ),
  );
}
