import type { Head } from '../../src/chains/adapter.js';

/** The end of a branch, with what is known of the blocks below it. */
export interface Tip {
  readonly head: Head;
  readonly network: string | undefined;
  /** Block ids by height. Null where the node says that it has no such block. */
  readonly ids: Map<number, string | null>;
}

const MAX_IDS = 1024;

export function rememberId(tip: Tip, height: number, id: string | null): void {
  tip.ids.set(height, id);
  if (tip.ids.size > MAX_IDS) tip.ids.delete(tip.ids.keys().next().value as number);
}

/** The tip at `head`. Ids carry over from `previous` only where it is sure to be an ancestor. */
export function tipAt(head: Head, network: string | undefined, previous?: Tip): Tip {
  const lineage = previous?.head.id === head.id || previous?.head.id === head.parentId;
  const tip = {
    head,
    network,
    ids: lineage && previous ? previous.ids : new Map<number, string>(),
  };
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
