/** What a node shows of one block. A `blank` block has no data of the kind, so it proves nothing. */
export type Evidence = 'kept' | 'gone' | 'blank';

/** Heights from the oldest to the newest, dense at both ends of the chain. */
function samplesUpTo(head: number): number[] {
  const heights = [1, head / 64, head / 16, head / 4];
  for (let depth = head / 2; depth >= 1; depth /= 4) heights.push(head - depth);
  return [...new Set([...heights, head].map((height) => Math.max(1, Math.floor(height))))];
}

/**
 * The oldest block for which a node has some kind of data: 0 for all, or undefined when the node
 * does not show it. It starts from the oldest, so an archive costs one look, whatever holes it has.
 */
export async function oldestKept(
  head: number,
  look: (height: number) => Promise<Evidence>,
): Promise<number | undefined> {
  let gone = 0;
  let kept: number | undefined;
  for (const height of samplesUpTo(head)) {
    const evidence = await look(height);
    if (evidence === 'gone') gone = height;
    if (evidence !== 'kept') continue;
    kept = height;
    break;
  }
  if (kept === undefined) return undefined;
  // A chain's first blocks are often empty, but a long blank stretch could hide a pruned one.
  if (gone === 0) return kept <= Math.max(1, head / 16) ? 0 : undefined;
  while (kept - gone > 1) {
    const middle = Math.floor((gone + kept) / 2);
    if ((await look(middle)) === 'kept') kept = middle;
    else gone = middle;
  }
  return kept;
}
