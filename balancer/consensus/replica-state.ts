import { formatDuration } from '../../src/duration.js';
import type { ChainTime } from './chain-time.js';
import type { Ledger } from './ledger.js';
import type { Absence, Replica, Standing } from './replica.js';

export type ReplicaState =
  | Absence['state']
  | Exclude<Standing, 'credible'>
  | 'healthy'
  | 'behind'
  | 'frozen'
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
export function describeReplica(replica: Replica, ledger: Ledger, time: ChainTime): StateAndReason {
  const { absence, tip, standing, node } = replica;
  if (absence) return absence;
  if (!tip || !ledger.isOpen) return { state: 'unknown', reason: 'is being compared with others' };

  const { height } = tip.head;
  const reasons = {
    forked: `is on another branch at height ${height}`,
    'wrong-network': `is on another network (${tip.network ?? 'unknown'})`,
    'absurd-height': `reports height ${height}, further ahead than time allows`,
  };
  if (standing !== 'credible') return { state: standing, reason: reasons[standing] };

  const now = ledger.clock.now();
  const lag = ledger.served.height - height;
  // Healthy nodes differ by one block for a moment in every slot.
  if (lag > 1 || (lag === 1 && now - ledger.served.movedAt > ledger.grace)) {
    const stillFor = formatDuration(now - replica.movedAt);
    return time.isRecent(replica.movedAt) || time.isFresh(tip.head)
      ? { state: 'behind', reason: `is ${blocks(lag)} behind` }
      : { state: 'frozen', reason: `is ${blocks(lag)} behind, and has not moved for ${stillFor}` };
  }
  if (replica.breaker.isResting(now)) {
    return { state: 'resting', reason: 'failed several requests in a row, and is being rested' };
  }
  if (now < node.load.throttledUntil) {
    return { state: 'throttled', reason: 'asked for fewer requests' };
  }
  return { state: 'healthy', reason: 'holds the served height' };
}
