import type { CountModel, Sequence } from './model.js';
import { highestNormal, tally } from './statistics.js';

const MAX_NORMAL = 1000;
/** An anomaly is this many times further out than the oddest normal session. */
const MARGIN = 1.5;
/** Where more normal sessions than this share hold lines of their own, such lines are tolerated. */
const NOVEL_SESSIONS = 0.02;

export interface CountMismatch {
  /** From the nearest normal session: a weighted sum of relative differences. */
  readonly distance: number;
  /** The template that differs most, with its count there and here. */
  readonly template: number;
  readonly expected: number;
  readonly actual: number;
}

/** Learns how often sessions hold each event, which shows what a window is too short to see. */
export function learnCounts(sessions: readonly Sequence[]): CountModel {
  const tallies = sessions.map(({ templates }) => tally(templates));
  const spread = tally(tallies.flatMap((counts) => [...counts.keys()]));
  const templates = [...spread.keys()];
  const kinds = new Map<string, { vector: number[]; sessions: number }>();
  for (const counts of tallies) {
    const vector = templates.map((template) => counts.get(template) ?? 0);
    const key = vector.join();
    kinds.set(key, { vector, sessions: (kinds.get(key)?.sessions ?? 0) + 1 });
  }
  const kept = [...kinds.values()].sort((a, b) => b.sessions - a.sessions).slice(0, MAX_NORMAL);
  const normal = kept.map(({ vector }) => vector);
  const weights = templates.map((_, i) => steadiness(kept.map(({ vector }) => vector[i]!)));

  // Each session is validated against all the others.
  const scores = kept.flatMap(({ vector, sessions: copies }) => {
    if (copies > 1) return new Array<number>(copies).fill(0);
    return nearest(
      weights,
      normal.filter((other) => other !== vector),
      vector,
    ).distance;
  });
  const unique = tallies.map(
    (counts) => [...counts.keys()].filter((id) => spread.get(id) === 1).length,
  );
  const novelty = highestNormal(unique, NOVEL_SESSIONS);
  return { templates, weights, normal, threshold: MARGIN * highestNormal(scores), novelty };
}

/** An event whose count varies freely among normal sessions says little. */
function steadiness(counts: number[]): number {
  return 1 / new Set(counts).size;
}

export function compareCounts(
  model: CountModel,
  counts: ReadonlyMap<number, number>,
): CountMismatch {
  const { templates, weights, normal } = model;
  const vector = templates.map((template) => counts.get(template) ?? 0);
  const { distance, match } = nearest(weights, normal, vector);
  const differences = vector.map((count, i) => weights[i]! * difference(count, match[i]!));
  const worst = differences.indexOf(Math.max(...differences));
  return { distance, template: templates[worst]!, expected: match[worst]!, actual: vector[worst]! };
}

const difference = (a: number, b: number): number =>
  a === b ? 0 : Math.abs(a - b) / Math.max(a, b);

function nearest(
  weights: number[],
  normal: number[][],
  vector: number[],
): { distance: number; match: number[] } {
  let best = { distance: Number.MAX_VALUE, match: vector };
  for (const match of normal) {
    let distance = 0;
    for (let i = 0; i < vector.length && distance < best.distance; i++) {
      distance += weights[i]! * difference(vector[i]!, match[i]!);
    }
    if (distance < best.distance) best = { distance, match };
  }
  return best;
}
