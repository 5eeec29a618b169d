import type { ChainTime } from './chain-time.js';
import { isGrowing, type Progress } from './progress.js';
import { onSameNetwork, type Tip } from './tip.js';

/** Healthy nodes may differ by this much, whatever their tips' times say. */
export const SLACK_BLOCKS = 5;
/** An old tip cannot bound a lead closely, so it rejects only leads over this many blocks. */
const HUGE_LEAD_BLOCKS = 10_000;

export interface ServedBlock {
  readonly tip: Tip;
  /** Monotonic milliseconds since it was reached, for chains whose blocks carry no time. */
  readonly idle: number;
}

/** Whether a node is further ahead of the others than elapsed time allows. */
export function isAbsurd(
  node: Progress,
  all: readonly Progress[],
  served: ServedBlock | undefined,
  time: ChainTime,
): boolean {
  const { tip } = node;
  const lead = (other: Tip, age?: number): number =>
    tip.head.height - other.head.height - time.mostBlocksSince(other.head, age);

  const overServed =
    served && onSameNetwork(tip, served.tip)
      ? lead(served.tip, time.age(served.tip.head) ?? served.idle)
      : undefined;
  const isHugeLead = overServed !== undefined && overServed > HUGE_LEAD_BLOCKS;

  let supporters = 0;
  let freshRefuters = 0;
  let oldRefuters = 0;
  let oldAllows = false;
  for (const { tip: other } of all) {
    if (other === tip || !onSameNetwork(tip, other)) continue;
    const isFresh = time.isFresh(other.head);
    if ((isFresh ? lead(other) : tip.head.height - other.head.height) <= SLACK_BLOCKS) {
      if (!isHugeLead) return false;
      supporters++;
    } else if (isFresh) freshRefuters++;
    else if (lead(other) > HUGE_LEAD_BLOCKS) oldRefuters++;
    else oldAllows = true;
  }

  // Two nodes can be wrong alike, so a huge lead needs more nodes for it than against it.
  if (supporters > 0) return freshRefuters + oldRefuters > supporters;
  // One node's word does not outweigh the history that the pool has served.
  if (freshRefuters === 1) return overServed === undefined || overServed > SLACK_BLOCKS;
  if (freshRefuters > 1) return true;
  if (oldAllows) return false;
  if (overServed === undefined) return oldRefuters > 1;
  // A lone node that goes on from there has most likely caught up while the balancer was off.
  const hasCaughtUp = oldRefuters === 0 && isGrowing(node, tip.head.height - HUGE_LEAD_BLOCKS / 2);
  return isHugeLead && !hasCaughtUp;
}
