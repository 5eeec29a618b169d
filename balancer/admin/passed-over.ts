import type { ReplicaSnapshot } from '../fleet/replica.js';
import type { AttemptTrace, SetAside, Trace } from '../routing/trace.js';

export interface PassedOver {
  readonly node: string;
  /** Completes a sentence that starts with the node's name. */
  readonly reason: string;
}

const STANDINGS: Record<Exclude<ReplicaSnapshot['standing'], 'credible'>, string> = {
  unknown: 'had not been probed yet',
  down: 'was down',
  booting: 'was starting',
  syncing: 'was syncing',
  forked: 'was on another branch',
  'wrong-network': 'was on another network',
  'absurd-height': 'reported a height further ahead than time allows',
  drained: 'was drained',
};

const SET_ASIDE: Record<SetAside, string> = {
  full: 'had as many requests in flight as maxInFlight allows',
  resting: 'was being rested, after failures or at its own request',
  backup: 'is a backup, and was not needed',
  tried: 'had already been tried',
  pruned: 'does not keep data that old',
  'not-writer': 'is not one of the writers',
};

/** Why each other node did not get this attempt, as things stood when it was sent. */
export function passedOver(attempt: AttemptTrace, trace: Trace): PassedOver[] {
  return attempt.fleet
    .filter(({ node }) => node !== attempt.node)
    .map((replica) => ({ node: replica.node, reason: reasonFor(replica, attempt, trace) }));
}

function reasonFor(
  { node, standing, height }: ReplicaSnapshot,
  attempt: AttemptTrace,
  { attempts, kind }: Trace,
): string {
  const { needed, setAside, fleet } = attempt;
  if (attempts.slice(0, attempts.indexOf(attempt)).some((earlier) => earlier.node === node)) {
    return SET_ASIDE.tried;
  }
  if (standing !== 'credible') return STANDINGS[standing];
  if (height < 0) return 'was not yet known to be on the served branch';
  if (height < needed) return `was at height ${height}, under the ${needed} needed`;
  const aside = setAside?.get(node);
  if (aside) return SET_ASIDE[aside];

  const isLower = fleet.some((other) => other.node === attempt.node && other.height > height);
  const eligible = `was eligible${isLower ? ` at the lower height ${height}` : ''}`;
  // A trace does not say whether a session or an earlier write tied the call to one node.
  return kind === 'timeless' || kind === 'pending'
    ? `${eligible}, but was priced higher, not sampled, or a stranger to the session or transaction`
    : `${eligible}, but was priced higher or not sampled`;
}
