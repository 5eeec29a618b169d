import type { Sequence } from '../detection/model.js';
import { median } from '../detection/statistics.js';

const MIN_PASSES = 10;
/** Anything quicker cannot be told from steady traffic. */
const MIN_PERIOD_MS = 400;
/** How far a pass may be off its beat, as a share of the period. */
const TOLERANCE = 0.25;
/** The share of passes that must be on the beat. The rest allows for missed slots and syncing. */
const REGULARITY = 0.8;

export interface CycleStep {
  readonly periodMs: number;
  /** Whether it comes straight after another step, with no wait for a timer or a block between. */
  readonly prompt: boolean;
}

/**
 * Finds the node's own work: the templates that come once in each period, as the steps of a block
 * or of a timer do. What clients cause keeps no such beat.
 */
export function findCycle(sequences: readonly Sequence[]): Map<number, CycleStep> {
  const periods = new Map<number, number>();
  for (const [template, gaps] of gapsBefore(sequences, (template) => template)) {
    const periodMs = median(gaps);
    const onBeat = gaps.filter((gap) => Math.abs(gap - periodMs) <= TOLERANCE * periodMs).length;
    if (periodMs >= MIN_PERIOD_MS && onBeat >= Math.max(MIN_PASSES, REGULARITY * gaps.length)) {
      periods.set(template, periodMs);
    }
  }
  const waits = gapsBefore(sequences, (template) => (periods.has(template) ? 0 : undefined));
  return new Map(
    [...periods].map(([template, periodMs]) => [
      template,
      { periodMs, prompt: median(waits.get(template) ?? []) < periodMs / 20 },
    ]),
  );
}

/** For each template, the times since the last entry of its group. */
function gapsBefore(
  sequences: readonly Sequence[],
  groupOf: (template: number) => number | undefined,
): Map<number, number[]> {
  const gaps = new Map<number, number[]>();
  for (const { templates, times } of sequences) {
    const lastAt = new Map<number, number>();
    templates.forEach((template, i) => {
      const group = groupOf(template);
      if (group === undefined) return;
      if (!gaps.has(template)) gaps.set(template, []);
      if (lastAt.has(group)) gaps.get(template)!.push(times[i]! - lastAt.get(group)!);
      lastAt.set(group, times[i]!);
    });
  }
  return gaps;
}
