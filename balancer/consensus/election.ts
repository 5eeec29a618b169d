import type { ChainTime } from './chain-time.js';
import type { Present } from './replica.js';
import { onSameBranch, type Tip } from './tip.js';

export interface Branch {
  /** The highest replica on it. */
  readonly leader: Present;
  /** One that is behind a fork belongs to both sides, so it outvotes nobody. */
  readonly members: Present[];
  /** It holds the served block, or leads up to it. */
  readonly isServed: boolean;
}

/** Asked for each block id that would settle a comparison. */
export type WantId = (replica: Present, height: number) => void;

/**
 * Sorts replicas into branches, best first: most nodes, then the branch already served, then the
 * fresher tip, then config order. While an id is being looked up, earlier findings stand.
 */
export function rankBranches(
  replicas: readonly Present[],
  served: Tip | undefined,
  time: ChainTime,
  wantId: WantId,
): Branch[] {
  const compare = (high: Present, low: Tip, lowWasForked: boolean): boolean => {
    const known = onSameBranch(high.tip, low);
    if (known !== undefined) return known;
    const { height } = low.head;
    // Old blocks may be pruned, but a node that lacks a current one is on another branch.
    if (high.tip.ids.get(height) === null && height >= (served?.head.height ?? 0)) return false;
    if (height < high.tip.head.height) wantId(high, height);
    return (high.standing === 'forked') === lowWasForked;
  };

  const branches: Branch[] = [];
  for (const replica of replicas.toSorted((a, b) => b.tip.head.height - a.tip.head.height)) {
    const wasForked = replica.standing === 'forked';
    const homes = branches.filter(({ leader }) => compare(leader, replica.tip, wasForked));
    for (const { members } of homes) members.push(replica);
    if (homes.length > 0) continue;
    const isServed =
      served === undefined ||
      (replica.tip.head.height >= served.head.height
        ? compare(replica, served, false)
        : (onSameBranch(replica.tip, served) ?? !wasForked));
    branches.push({ leader: replica, members: [replica], isServed });
  }

  const staleness = ({ leader }: Branch): number => Math.abs(time.age(leader.tip.head) ?? 0);
  // A follower that stuck short of the served block has no claim against a live branch.
  const isIncumbent = ({ isServed, leader: { tip } }: Branch): boolean =>
    isServed && (tip.head.height >= (served?.head.height ?? 0) || time.isFresh(tip.head));
  return branches.sort(
    (a, b) =>
      b.members.length - a.members.length ||
      Number(isIncumbent(b)) - Number(isIncumbent(a)) ||
      staleness(a) - staleness(b) ||
      replicas.indexOf(a.leader) - replicas.indexOf(b.leader),
  );
}
