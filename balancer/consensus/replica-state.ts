import { formatDuration } from '../../src/duration.js';
import type { Ledger } from './ledger.js';
import type { Absence, Replica, ReplicaStanding } from './replica.js';

export type ReplicaState =
  | Absence['state']
  | Exclude<ReplicaStanding, 'credible'>
  | 'healthy'
  | 'behind'
  | 'frozen'
  | 'quarantined'
  | 'resting'
  | 'throttled'
  | 'draining'
  | 'drained';

export interface StateAndReason {
  readonly state: ReplicaState;
  /** Completes a sentence that starts with the node's name. */
  readonly reason: string;
}

const blocks = (count: number): string => `${count} ${count === 1 ? 'block' : 'blocks'}`;

/** Where a replica stands, in plain words, leaving aside that it may be drained. */
export function describeReplica(replica: Replica, ledger: Ledger): StateAndReason {
  const { absence, tip, standing, quarantine, node } = replica;
  const { time, view } = ledger;
  if (absence) return absence;
  if (!tip || !ledger.isOpen) return { state: 'unknown', reason: 'is being compared with others' };

  const { height } = tip.head;
  const reasons = {
    forked: `is on another branch at height ${height}`,
    'wrong-network': `is on another network (${tip.network ?? 'unknown'})`,
    'absurd-height': `reports height ${height}, further ahead than time allows`,
    uncorroborated: `is alone at height ${height}, with blocks that no other node confirms`,
  };
  if (standing !== 'credible') return { state: standing, reason: reasons[standing] };
  if (quarantine !== undefined) return { state: 'quarantined', reason: quarantine };
  if (node.budget.isSpent) return { state: 'throttled', reason: "has used up today's budget" };
  if (replica.isAsleep)
    return { state: 'healthy', reason: 'is a backup, polled slowly while idle' };

  const { now } = time;
  if (node.budget.isThrottled(now)) {
    return { state: 'throttled', reason: 'asked for fewer requests' };
  }
  const lag = view.height - height;
  // Healthy nodes differ by one block for a moment after each is made.
  if (lag > 1 || (lag === 1 && ledger.idle > Math.min(time.blockTime, time.budget))) {
    const stillFor = formatDuration(now - replica.movedAt);
    return time.isRecent(replica.movedAt) || time.isFresh(tip.head)
      ? { state: 'behind', reason: `is ${blocks(lag)} behind` }
      : { state: 'frozen', reason: `is ${blocks(lag)} behind, and has not moved for ${stillFor}` };
  }
  if (replica.breaker.isResting(now)) {
    return { state: 'resting', reason: 'failed several requests in a row, and is being rested' };
  }
  return { state: 'healthy', reason: 'holds the served height' };
}
