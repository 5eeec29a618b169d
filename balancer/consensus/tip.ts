import type { Head } from '../../src/chains/adapter.js';

/** The end of a branch, with what is known of the blocks below it. */
export interface Tip {
  readonly head: Head;
  readonly network: string | undefined;
  /**
   * Block ids by height. Null where the node says that it has no such block. A tip shares this map
   * with the tips that it descends from, so a new map means that the node left its branch.
   */
  readonly ids: Map<number, string | null>;
}

const MAX_IDS = 1024;

export function rememberId({ ids }: Tip, height: number, id: string | null): void {
  ids.set(height, id);
  if (ids.size > MAX_IDS) ids.delete(ids.keys().next().value as number);
}

/** The tip at `head`. `ancestor` must be known to lie below it, on the same branch. */
export function tipAt(head: Head, network: string | undefined, ancestor?: Tip): Tip {
  const tip = { head, network, ids: ancestor?.ids ?? new Map<number, string>() };
  if (head.parentId !== undefined) rememberId(tip, head.height - 1, head.parentId);
  rememberId(tip, head.height, head.id);
  return tip;
}

export function onSameNetwork(a: Tip, b: Tip): boolean {
  return a.network === undefined || b.network === undefined || a.network === b.network;
}

/** Whether two tips lie on one branch. Undefined until the higher one's id is looked up. */
export function onSameBranch(a: Tip, b: Tip): boolean | undefined {
  if (!onSameNetwork(a, b)) return false;
  const [low, high] = a.head.height <= b.head.height ? [a, b] : [b, a];
  const id = high.ids.get(low.head.height);
  return typeof id === 'string' ? id === low.head.id : undefined;
}

/** Whether `tip` is known to be `block`, or to descend from it. */
export function holds(tip: Tip, block: Tip): boolean {
  return tip.head.height >= block.head.height && onSameBranch(tip, block) === true;
}
