// Decides from the nodes' heads which branch to serve. It is pure: it reads no node and moves no
// height. Where a block id would settle a comparison it says so, and earlier findings stand.
import type { ChainTime } from './chain-time.js';
import { isAbsurd, type ServedBlock } from './plausibility.js';
import { isGrowing, movedAt, outruns, type Progress } from './progress.js';
import { holds, onSameBranch, onSameNetwork, type Tip } from './tip.js';

export type Standing = 'credible' | 'forked' | 'wrong-network' | 'absurd-height';

/** What the fork choice knows of one node that answers its probes. */
export interface Voter extends Progress {
  /** Every name of its network. */
  readonly networks: readonly string[];
  readonly wasForked: boolean;
  /** It has been seen with the served block. */
  readonly heldServed: boolean;
  /** Most of the configured nodes were seen on a branch that contradicts its own. */
  readonly isOutvoted: boolean;
  /** It has shown blocks that no other node went on to confirm. */
  readonly isDoubted: boolean;
}

export interface Situation<V extends Voter> {
  /** In config order. */
  readonly voters: readonly V[];
  /** The number of nodes in the config, absent ones included. */
  readonly configured: number;
  readonly served: ServedHistory | undefined;
  readonly network: string | undefined;
  readonly finalityDepth: number;
  readonly time: ChainTime;
}

export interface ServedHistory extends ServedBlock {
  /** How many nodes have been seen with it, absent ones included. */
  readonly holders: number;
  /** Milliseconds since any node was last seen with it. */
  readonly unheld: number;
}

export interface Branch<V> {
  /** The highest node on it. */
  readonly leader: V;
  /** Highest first. A node that is behind a fork belongs to both sides, so it outvotes nobody. */
  readonly members: V[];
  /** It holds the served block, or leads up to it. */
  readonly isServed: boolean;
}

export type Reversal = 'reorg' | 'rollback' | 'abandoned';

export interface ForkChoice<V> {
  readonly standings: Map<V, Standing>;
  readonly winner: Branch<V> | undefined;
  /** Set when the served block must give way to one of the winner's. */
  readonly reversal?: Reversal;
  /** The block ids that would settle a comparison. */
  readonly lookups: readonly (readonly [V, number])[];
}

export function chooseFork<V extends Voter>(situation: Situation<V>): ForkChoice<V> {
  const { served, network, time } = situation;
  const standings = new Map<V, Standing>();
  const voters = situation.voters.filter((voter) => {
    const { networks } = voter;
    if (network !== undefined && networks.length > 0 && !networks.includes(network)) {
      standings.set(voter, 'wrong-network');
    } else if (isAbsurd(voter, situation.voters, served, time)) {
      standings.set(voter, 'absurd-height');
    }
    return !standings.has(voter);
  });

  const lookups: [V, number][] = [];
  const branches = sortIntoBranches(voters, served?.tip, lookups);
  branches.sort(bestFirst(voters, served?.tip, time));
  const { winner, reversal } = served
    ? weighAgainstServed(situation, served, branches, voters)
    : { winner: branches[0], reversal: undefined };

  const reference = winner?.leader.tip ?? served?.tip;
  for (const voter of voters) {
    const isAlien = reference !== undefined && !onSameNetwork(voter.tip, reference);
    standings.set(voter, isAlien ? 'wrong-network' : 'forked');
  }
  // A branch that parts from the winner only above the served block has contradicted nothing yet.
  const floor = served?.tip.head.height ?? Infinity;
  const undecided = branches.filter(
    ({ isServed, leader }) => isServed && !reversal && leader.tip.head.height >= floor,
  );
  for (const { members } of winner ? [winner, ...undecided] : []) {
    for (const member of members) standings.set(member, 'credible');
  }
  return { standings, winner, reversal, lookups };
}

function sortIntoBranches<V extends Voter>(
  voters: readonly V[],
  served: Tip | undefined,
  lookups: [V, number][],
): Branch<V>[] {
  const descends = (high: V, low: Tip, lowWasForked: boolean): boolean => {
    const known = onSameBranch(high.tip, low);
    if (known !== undefined) return known;
    const { height } = low.head;
    // Two nodes that differ on the served block differ on every block above it.
    if (served && holds(low, served) && onSameBranch(high.tip, served) === false) return false;
    // Old blocks may be pruned, but a node that lacks a current one is on another branch.
    if (high.tip.ids.get(height) === null && height >= (served?.head.height ?? 0)) return false;
    if (!high.tip.ids.has(height)) lookups.push([high, height]);
    return high.wasForked === lowWasForked;
  };

  const branches: Branch<V>[] = [];
  for (const voter of voters.toSorted((a, b) => b.tip.head.height - a.tip.head.height)) {
    const homes = branches.filter(({ leader }) => descends(leader, voter.tip, voter.wasForked));
    for (const { members } of homes) members.push(voter);
    if (homes.length > 0) continue;
    const isServed =
      served === undefined ||
      (voter.tip.head.height >= served.head.height
        ? descends(voter, served, false)
        : (onSameBranch(voter.tip, served) ?? !voter.wasForked));
    branches.push({ leader: voter, members: [voter], isServed });
  }
  return branches;
}

/**
 * Most corroborated work wins, on a chain that counts work, and then most nodes. A tie stays with
 * the served branch, unless that is stuck while its rival grows.
 */
function bestFirst<V extends Voter>(
  voters: readonly V[],
  served: Tip | undefined,
  time: ChainTime,
): (a: Branch<V>, b: Branch<V>) => number {
  const work = ({ members }: Branch<V>): bigint => members[1]?.tip.head.work ?? 0n;
  const overtakes = ({ leader }: Branch<V>, rival: Branch<V>): number =>
    Number(
      isGrowing(leader, rival.leader.tip.head.height) &&
        outruns(leader, rival.leader, time) &&
        time.now - movedAt(rival.leader) > time.budget,
    );
  // A follower that stuck short of the served block has no claim against a live branch.
  const isIncumbent = ({ isServed, leader: { tip } }: Branch<V>): number =>
    Number(isServed && (tip.head.height >= (served?.head.height ?? 0) || time.isFresh(tip.head)));
  const staleness = ({ leader }: Branch<V>): number => Math.abs(time.age(leader.tip.head) ?? 0);
  return (a, b) =>
    Number(work(b) - work(a)) ||
    b.members.length - a.members.length ||
    overtakes(b, a) - overtakes(a, b) ||
    isIncumbent(b) - isIncumbent(a) ||
    Number(a.leader.isDoubted) - Number(b.leader.isDoubted) ||
    staleness(a) - staleness(b) ||
    voters.indexOf(a.leader) - voters.indexOf(b.leader);
}

function weighAgainstServed<V extends Voter>(
  { configured, finalityDepth, time }: Situation<V>,
  served: ServedHistory,
  branches: readonly Branch<V>[],
  voters: readonly V[],
): Pick<ForkChoice<V>, 'winner' | 'reversal'> {
  const [best] = branches;
  if (!best) return { winner: undefined };
  const floor = served.tip.head.height;
  const reaches = ({ leader }: Branch<V>): boolean => leader.tip.head.height >= floor;
  if (best.isServed && reaches(best)) return { winner: best };

  // Its holders are given time to come back from a dropped probe.
  const isOrphaned = served.unheld > time.budget;
  const isContested = branches.some((branch) => branch.isServed && reaches(branch));
  const rolledBack =
    !isContested &&
    served.holders > 0 &&
    voters.filter((voter) => voter.heldServed && onSameNetwork(voter.tip, served.tip)).length ===
      served.holders;

  // A rival must not win merely because the majority that outvoted it has stopped answering.
  const survivors = best.members.filter((member) => !member.isOutvoted);
  const mayWin =
    best.isServed ||
    rolledBack ||
    best.members.length > configured / 2 ||
    (isContested && (survivors.length > 0 || best.members.length > 1)) ||
    (isOrphaned && onSameNetwork(best.leader.tip, served.tip) && survivors.length > 0);
  if (!mayWin) return { winner: branches.find((branch) => branch.isServed) };
  if (reaches(best)) return { winner: best, reversal: 'reorg' };

  const { head } = best.leader.tip;
  const isNear = floor - head.height <= finalityDepth;
  // A holder that lost its database must not hand the ledger to a follower stuck long ago.
  const isWorthServing =
    isNear ||
    time.isFresh(head) ||
    best.members.some((member) => member.heldServed && member.tip.head.id === head.id);
  if (rolledBack && isWorthServing) return { winner: best, reversal: 'rollback' };
  // A node on the served branch will reach the served block by itself, if it is alive at all.
  if (onSameBranch(best.leader.tip, served.tip) === true) return { winner: best };

  const alive = best.members.filter((member) => isAlive(member, time));
  const goesOn = alive.length > voters.length / 2 || (isNear && !best.isServed);
  const isOver = isContested ? !best.isServed && best.members.length > 1 : isOrphaned;
  if (goesOn && isOver) return { winner: best, reversal: isContested ? 'reorg' : 'abandoned' };
  return { winner: best.isServed ? best : branches.find((branch) => branch.isServed) };
}

/** Whether the node has a fresh tip. Where blocks carry no useful time, a moving one must do. */
function isAlive(voter: Voter, time: ChainTime): boolean {
  const { head } = voter.tip;
  return time.age(head) === undefined
    ? voter.steps.length > 1 && time.isRecent(movedAt(voter))
    : time.isFresh(head);
}
