import type { ChainTime } from './chain-time.js';
import { onSameNetwork, type Tip } from './tip.js';

const SLACK_BLOCKS = 5;
/** Old tips say little, since a development chain mines at will. They refute only the wild. */
const WILD_LEAP_BLOCKS = 10_000;

export interface ServedWitness {
  readonly tip: Tip;
  /** Monotonic milliseconds since it was reached, for chains whose blocks carry no time. */
  readonly idle: number;
}

/** Whether `tip` is further ahead of the others than elapsed time allows. */
export function isAbsurd(
  tip: Tip,
  tips: readonly Tip[],
  served: ServedWitness | undefined,
  time: ChainTime,
): boolean {
  const lead = (other: Tip, age?: number): number =>
    tip.head.height - other.head.height - time.mostBlocksSince(other.head, age);

  const overServed =
    served && onSameNetwork(tip, served.tip)
      ? lead(served.tip, time.age(served.tip.head) ?? served.idle)
      : undefined;
  const isWildLeap = overServed !== undefined && overServed > WILD_LEAP_BLOCKS;

  let supporters = 0;
  let freshRefuters = 0;
  let oldRefuters = 0;
  let oldAllows = false;
  for (const other of tips) {
    if (other === tip || !onSameNetwork(tip, other)) continue;
    const isFresh = time.isFresh(other.head);
    if ((isFresh ? lead(other) : tip.head.height - other.head.height) <= SLACK_BLOCKS) {
      if (!isWildLeap) return false;
      supporters++;
    } else if (isFresh) freshRefuters++;
    else if (lead(other) > WILD_LEAP_BLOCKS) oldRefuters++;
    else oldAllows = true;
  }

  // Two nodes can be wrong alike, so a wild leap needs more for it than against it.
  if (supporters > 0) return freshRefuters + oldRefuters > supporters;
  // One node's word does not outweigh the history that the pool has served.
  if (freshRefuters === 1) return overServed === undefined || overServed > SLACK_BLOCKS;
  if (freshRefuters > 1) return true;
  if (oldAllows) return false;
  return overServed === undefined ? oldRefuters > 1 : isWildLeap;
}
