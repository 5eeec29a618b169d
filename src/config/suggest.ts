import { distance } from 'fastest-levenshtein';

/** A sentence that names the likeliest choice, or all of them when none is close. */
export function suggest(written: string, choices: readonly string[]): string {
  const gap = (choice: string): number => distance(written.toLowerCase(), choice.toLowerCase());
  const [nearest] = choices.toSorted((a, b) => gap(a) - gap(b));
  return nearest !== undefined &&
    gap(nearest) <= Math.max(Math.min(2, nearest.length - 1), nearest.length / 3)
    ? `Did you mean "${nearest}"?`
    : `Choose from: ${choices.join(', ')}.`;
}
