import type { Sequence } from './model.js';

/** An event must be seen this many times the square of its successors before their list is trusted. */
const EVIDENCE = 10;

/**
 * For each event, those that ever came straight after it, or null while more may yet turn up.
 * A network with little log behind it is too sure of which way a chance branch will go.
 */
export function learnSuccessors(
  sequences: readonly Sequence[],
  events: readonly number[],
): (number[] | null)[] {
  const followers = new Map(events.map((event): [number, number[]] => [event, []]));
  for (const { templates } of sequences) {
    for (let i = 1; i < templates.length; i++)
      followers.get(templates[i - 1]!)!.push(templates[i]!);
  }
  return [...followers.values()].map((seen) => {
    const kinds = [...new Set(seen)];
    return seen.length >= EVIDENCE * Math.max(1, kinds.length) ** 2 ? kinds : null;
  });
}
