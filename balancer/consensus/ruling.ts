import { FRESH_FOR_BLOCKS, type ChainTime } from './chain-time.js';
import { rankBranches, type Branch, type WantId } from './election.js';
import { isAbsurd, type ServedWitness } from './plausibility.js';
import { isPresent, type Present, type Replica, type Standing } from './replica.js';
import { onSameBranch, onSameNetwork } from './tip.js';

export interface Situation {
  readonly replicas: readonly Replica[];
  readonly served: ServedWitness | undefined;
  /** The replicas that have been seen with the served block. */
  readonly holders: ReadonlySet<Replica>;
  readonly network: string | undefined;
  readonly finalityDepth: number;
  readonly time: ChainTime;
  readonly wantId: WantId;
}

export interface Ruling {
  readonly standings: Map<Present, Standing>;
  readonly winner: Branch | undefined;
  /** Set when the served block must give way to the winner's tip. */
  readonly change?: 'reorg' | 'rollback' | 'abandoned';
}

/** Decides which heads are credible, and whether the served block still stands. */
export function rule(situation: Situation): Ruling {
  const { replicas, served, network, time, wantId } = situation;
  const standings = new Map<Present, Standing>();
  const present = replicas.filter(isPresent);
  const tips = present.map(({ tip }) => tip);
  const voters = present.filter((replica) => {
    if (network !== undefined && (replica.tip.network ?? network) !== network) {
      standings.set(replica, 'wrong-network');
    } else if (isAbsurd(replica.tip, tips, served, time)) standings.set(replica, 'absurd-height');
    return !standings.has(replica);
  });

  const branches = rankBranches(voters, served?.tip, time, wantId);
  const { winner, change } = served
    ? weighAgainstServed(situation, served, branches, voters)
    : { winner: branches[0], change: undefined };

  const reference = winner?.leader.tip ?? served?.tip;
  for (const replica of voters) {
    const isAlien = reference !== undefined && !onSameNetwork(replica.tip, reference);
    standings.set(replica, isAlien ? 'wrong-network' : 'forked');
  }
  for (const member of winner?.members ?? []) standings.set(member, 'credible');
  return { standings, winner, change };
}

function weighAgainstServed(
  { replicas, holders, finalityDepth, time }: Situation,
  served: ServedWitness,
  branches: readonly Branch[],
  voters: readonly Present[],
): Pick<Ruling, 'winner' | 'change'> {
  const [best] = branches;
  if (!best) return { winner: undefined };
  const floor = served.tip.head.height;
  const reaches = ({ leader }: Branch): boolean => leader.tip.head.height >= floor;
  if (best.isServed && reaches(best)) return { winner: best };

  const isIdle = served.idle >= FRESH_FOR_BLOCKS * time.blockTime;
  const isContested = branches.some((branch) => branch.isServed && reaches(branch));
  const rolledBack =
    !isContested &&
    holders.size > 0 &&
    voters.filter((voter) => holders.has(voter) && onSameNetwork(voter.tip, served.tip)).length ===
      holders.size;

  // A rival must not win merely because the nodes that outvoted it have stopped answering.
  const mayWin =
    best.isServed ||
    isContested ||
    rolledBack ||
    best.members.length > replicas.length / 2 ||
    (isIdle &&
      onSameNetwork(best.leader.tip, served.tip) &&
      best.members.some((member) => !member.outvoted));
  if (!mayWin) return { winner: branches.find((branch) => branch.isServed) };
  if (reaches(best)) return { winner: best, change: 'reorg' };

  const { head } = best.leader.tip;
  // A holder that lost its database must not hand the ledger to a follower stuck long ago.
  const isWorthServing =
    floor - head.height <= finalityDepth ||
    time.isFresh(head) ||
    best.members.some((member) => holders.has(member) && member.tip.head.id === head.id);
  if (rolledBack && isWorthServing) return { winner: best, change: 'rollback' };

  const alive = best.members.filter((member) => isAlive(member, time));
  const isAbandoned = isIdle && alive.length > voters.length / 2;
  return { winner: best, change: isAbandoned ? 'abandoned' : undefined };
}

/** Whether the replica has a fresh tip. Where blocks carry no time, a moving one must do. */
function isAlive({ tip, movedAt }: Present, time: ChainTime): boolean {
  return tip.head.time === undefined ? time.isRecent(movedAt) : time.isFresh(tip.head);
}

/** Writes a ruling into the replicas. */
export function applyRuling(replicas: readonly Replica[], { standings, winner }: Ruling): void {
  for (const replica of replicas) replica.height = -1;
  for (const [replica, standing] of standings) {
    replica.standing = standing;
    if (standing !== 'credible' || !winner) continue;
    replica.height = replica.tip.head.height;
    replica.verified = onSameBranch(replica.tip, winner.leader.tip) === true;
    replica.outvoted = false;
  }
}
