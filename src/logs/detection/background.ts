import type { Sequence } from './model.js';
import { largest, median, tally } from './statistics.js';

/** A template that follows itself this often arrives on its own schedule. */
const REPEATS = 0.02;
/** So does one that stands this many usual gaps away from both its neighbours. */
const APART = 3;
/** Two steps of one workflow take turns at least this regularly. */
const ALTERNATION = 0.9;
/** The share of its runs that must be alike, for a template to count as coming in sets. */
const SETS = 0.6;
const MAX_SET = 4;
const MAX_SET_MS = 1000;
const MIN_OCCURRENCES = 5;
const MAX_CANDIDATES = 50;
const SAMPLE = 50_000;

/**
 * Finds the templates that belong to no workflow, such as a line per request. They land anywhere,
 * follow the traffic that the balancer sends, and would crowd the real steps out of the window.
 */
export function findBackground(sequences: readonly Sequence[]): number[] {
  const background: number[] = [];
  const steps = new Set<number>();
  let rest: Sequence = {
    templates: sequences.flatMap(({ templates }) => templates).slice(-SAMPLE),
    times: sequences.flatMap(({ times }) => times).slice(-SAMPLE),
  };
  // Busy background hides the habits of quieter background, so it is peeled off a template at a time.
  while (background.length + steps.size < MAX_CANDIDATES) {
    const counts = tally(rest.templates);
    const [candidate] = [...repeaters(rest, counts), ...loners(rest)]
      .filter((id) => !steps.has(id) && counts.get(id)! >= MIN_OCCURRENCES)
      .sort((a, b) => counts.get(b)! - counts.get(a)!);
    if (candidate === undefined) break;
    if (hasPartner(rest.templates, candidate, counts) || comesInSets(rest, candidate)) {
      steps.add(candidate);
    } else {
      background.push(candidate);
      rest = keep(rest, (template) => template !== candidate);
    }
  }
  // If fewer than two templates would be left to learn from, none is taken out.
  return new Set(rest.templates).size > 1 ? background : [];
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

/** Whether it is written a fixed few times at once, after the same line: once for each peer, say. */
function comesInSets({ templates, times }: Sequence, template: number): boolean {
  const runs: string[] = [];
  for (let start = templates.indexOf(template); start >= 0;) {
    let end = start + 1;
    while (templates[end] === template) end++;
    const isSet = end - start <= MAX_SET && !(times[end - 1]! - times[start]! > MAX_SET_MS);
    runs.push(isSet ? `${end - start} after ${templates[start - 1] ?? ''}` : `run ${start}`);
    start = templates.indexOf(template, end);
  }
  return largest([...tally(runs).values()]) >= Math.max(MIN_OCCURRENCES, SETS * runs.length);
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
