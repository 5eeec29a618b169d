import { VARIABLE } from './tokens.js';

type Tokens = readonly string[];

/** Edits that touch a variable say less about the event than edits to its words. */
const gapCost = (token: string): number => (token === VARIABLE ? 0.25 : 1);
const swapCost = (a: string, b: string): number =>
  a === b ? 0 : a === VARIABLE || b === VARIABLE ? 0.4 : 1;

/**
 * Edit distance over tokens, as a share of the longer template. It gives up and returns 1 as soon
 * as the result must exceed `limit`.
 */
export function templateDistance(a: Tokens, b: Tokens, limit: number): number {
  const length = Math.max(a.length, b.length, 1);
  const row = [0];
  for (const token of b) row.push(row.at(-1)! + gapCost(token));
  for (const token of a) {
    let diagonal = row[0]!;
    let least = (row[0] = diagonal + gapCost(token));
    for (let j = 1; j <= b.length; j++) {
      const other = b[j - 1]!;
      const above = row[j]!;
      const swapped = diagonal + swapCost(token, other);
      row[j] = Math.min(swapped, above + gapCost(token), row[j - 1]! + gapCost(other));
      least = Math.min(least, row[j]!);
      diagonal = above;
    }
    if (least > limit * length) return 1;
  }
  return row[b.length]! / length;
}
