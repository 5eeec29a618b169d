// How far the served height may rise. As in Raft, it is the highest block that `copies` nodes hold,
// by id. With nodes at 103, 101 and 100 and two copies, that is 101: the first node's 102 and 103
// could be invented, or be lost with it. Fewer copies do only when the others stop keeping up.
import type { ChainTime } from './chain-time.js';
import { SLACK_BLOCKS } from './plausibility.js';
import { hasLongLed, isGrowing, outruns, type Progress } from './progress.js';
import { holds, type Tip } from './tip.js';

export interface Holder extends Progress {
  /** Cores that are free for our requests. */
  readonly capacity: number;
  /** Blocks that it alone held were later contradicted, so it may not lead. */
  readonly isDiscredited: boolean;
}

export interface CommitSituation {
  /** The nodes in service on the winning branch, highest first. */
  readonly members: readonly Holder[];
  /** Nodes in service that hold the served block, and part from that branch above it. */
  readonly rivals: number;
  readonly served: Tip | undefined;
  readonly copies: number;
  /** False while a restart would forget the served height, so that only copies can keep it. */
  readonly mayLowerCopies: boolean;
  /** The cores that reads need now: those that can be pinned to a block, and all of them. */
  readonly demand: { readonly pinned: number; readonly all: number };
  readonly time: ChainTime;
}

export interface Commit {
  /** The highest block that may be served. */
  readonly highest: Tip | undefined;
  /** The highest whose holders have room for the demand. It is served with no read asking. */
  readonly roomy: Tip | undefined;
}

/** Past about this share of their cores, requests begin to queue on a block's holders. */
const MOST_UTILISATION = 0.64;

export function commitIndex(situation: CommitSituation): Commit {
  const { members, rivals, served, copies, mayLowerCopies, demand } = situation;
  const [leader] = members;
  if (!leader) return { highest: undefined, roomy: undefined };

  const keepingUp = members.filter((member) => keepsUp(member, leader, situation));
  // A rival is given the same time as any other node to come over.
  const isDisputed = rivals > 0 && !hasLongLed(leader, served?.head.height ?? -1, situation.time);
  const witnesses = keepingUp.length + Number(isDisputed);
  const fewest = leader.isDiscredited ? Math.min(2, copies) : 1;
  const needed = mayLowerCopies ? Math.max(fewest, Math.min(copies, witnesses)) : copies;
  const highest = highestHeld(members, (holders) => holders.length >= needed);
  if (!highest) return { highest, roomy: undefined };

  // A read that cannot be pinned needs a node that is not above the served block either.
  const total = capacityOf(keepingUp);
  const forAll = Math.min(demand.all / MOST_UTILISATION, total / 2);
  const cores = Math.min(total, Math.max(demand.pinned / MOST_UTILISATION, forAll));
  const roomy = highestHeld(
    members,
    (holders) => holders.length >= needed && capacityOf(holders) >= cores,
  );
  return { highest, roomy };
}

function keepsUp(member: Holder, leader: Holder, situation: CommitSituation): boolean {
  const { members, served, time } = situation;
  const { head } = member.tip;
  const lead = leader.tip.head.height - head.height;
  if (lead === 0 || time.isCurrent(head)) return true;

  // Two nodes that agree may be right that the chain has halted, until the leader keeps growing.
  const [, second, third] = members;
  const isSeconded = head.id === second?.tip.head.id && head.id === third?.tip.head.id;
  // At a first start nothing has been timed yet, and to wait would be to serve an old state.
  if (!served) {
    const mayCatchUp = lead <= SLACK_BLOCKS && (time.age(leader.tip.head) ?? 0) <= time.budget;
    return mayCatchUp || (isSeconded && !time.isFresh(leader.tip.head));
  }
  const hasNeverMoved = member.steps.length === 1;
  if (hasNeverMoved && head.height < served.head.height - SLACK_BLOCKS) return false;
  const couldBeHalted = isSeconded && head.height >= served.head.height;
  return !outruns(leader, member, time) || (couldBeHalted && !isGrowing(leader, head.height));
}

function highestHeld(
  members: readonly Holder[],
  isEnough: (holders: readonly Holder[]) => boolean,
): Tip | undefined {
  let above: Tip | undefined;
  for (const { tip } of members) {
    if (tip.head.id === above?.head.id) continue;
    if (isEnough(members.filter((member) => holds(member.tip, tip)))) return tip;
    above = tip;
  }
  return undefined;
}

function capacityOf(holders: readonly Holder[]): number {
  return holders.reduce((sum, { capacity }) => sum + capacity, 0);
}
