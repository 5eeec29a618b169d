import type { Sequence } from './model.js';
import { median, tally } from './statistics.js';

/** A template that follows itself this often arrives on its own schedule. */
const REPEATS = 0.02;
/** So does one that stands this many usual gaps away from both its neighbours. */
const APART = 3;
/** Two steps of one workflow take turns at least this regularly. */
const ALTERNATION = 0.9;
const MIN_OCCURRENCES = 5;
const MAX_CANDIDATES = 50;
const SAMPLE = 50_000;

/**
 * Finds the templates that belong to no workflow, such as a line per request. They land anywhere,
 * follow the traffic that the balancer sends, and would crowd the real steps out of the window.
 */
export function findChatter(sequences: readonly Sequence[]): number[] {
  const chatter: number[] = [];
  const steps = new Set<number>();
  let rest: Sequence = {
    templates: sequences.flatMap(({ templates }) => templates).slice(-SAMPLE),
    times: sequences.flatMap(({ times }) => times).slice(-SAMPLE),
  };
  // Busy chatter hides the habits of quieter chatter, so it is peeled off a template at a time.
  while (chatter.length + steps.size < MAX_CANDIDATES) {
    const counts = tally(rest.templates);
    const [candidate] = [...repeaters(rest, counts), ...loners(rest)]
      .filter((id) => !steps.has(id) && counts.get(id)! >= MIN_OCCURRENCES)
      .sort((a, b) => counts.get(b)! - counts.get(a)!);
    if (candidate === undefined) break;
    if (hasPartner(rest.templates, candidate, counts)) {
      steps.add(candidate);
    } else {
      chatter.push(candidate);
      rest = keep(rest, (template) => template !== candidate);
    }
  }
  // Where nothing else is left, the chatter is the log.
  return new Set(rest.templates).size > 1 ? chatter : [];
}

export function keep(
  { templates, times }: Sequence,
  wanted: (template: number) => boolean,
): Sequence {
  return {
    templates: templates.filter(wanted),
    times: times.filter((_, i) => wanted(templates[i]!)),
  };
}

function repeaters({ templates }: Sequence, counts: Map<number, number>): number[] {
  return [...tally(templates.filter((template, i) => template === templates[i - 1]))]
    .filter(([template, repeats]) => repeats >= REPEATS * counts.get(template)!)
    .map(([template]) => template);
}

function loners({ templates, times }: Sequence): number[] {
  const gaps = times.slice(1).map((time, i) => time - times[i]!);
  const far = APART * median(gaps);
  const balance = new Map<number, number>();
  templates.forEach((template, i) => {
    const alone = gaps[i - 1]! > far && gaps[i]! > far;
    balance.set(template, (balance.get(template) ?? 0) + (alone ? 1 : -3));
  });
  // Alone three times in four.
  return [...balance].filter(([, score]) => score >= 0).map(([template]) => template);
}

/** Whether some other template takes turns with this one. */
function hasPartner(stream: number[], template: number, counts: Map<number, number>): boolean {
  const turns = new Map<number, number>();
  const since = new Set<number>();
  for (const other of stream) {
    if (other !== template) {
      since.add(other);
      continue;
    }
    for (const seen of since) turns.set(seen, (turns.get(seen) ?? 0) + 1);
    since.clear();
  }
  const own = counts.get(template)!;
  return [...turns].some(
    ([other, taken]) => taken >= ALTERNATION * Math.max(own, counts.get(other)!),
  );
}
