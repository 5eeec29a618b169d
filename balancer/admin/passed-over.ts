import { list } from '../../src/prose.js';
import type { ReplicaSnapshot } from '../consensus/replica.js';
import type { AttemptTrace, SearchTrace, SetAside, Trace } from '../proxy/trace.js';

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
  uncorroborated: 'was alone ahead, with blocks that no other node confirmed',
  quarantined: 'was set aside for an answer that others contradicted',
  drained: 'was drained',
};

const SET_ASIDE: Record<SetAside, string> = {
  full: 'had as many requests in flight as maxInFlight allows',
  resting: 'was being rested, after failures or at its own request',
  backup: 'is a backup, and was not needed',
  tried: 'had already been tried',
  unable: 'is known to lack the method or the history, or to cap the size',
  ahead: 'was above the served block, and the call could not be pinned to it',
  reserved: "was kept free of this client's heavy requests",
  'over-budget': 'had used up its request budget, or asked for fewer requests',
  forecast: 'was forecast to slow down before it could answer',
  'not-writer': 'is not one of the writers',
};

/** Why each other node did not get this attempt, as things stood when it was sent. */
export function passedOver(attempt: AttemptTrace, { attempts, kind }: Trace): PassedOver[] {
  const earlier = attempts.slice(0, attempts.indexOf(attempt)).map(({ node }) => node);
  const chosen = attempt.fleet.find(({ node }) => node === attempt.node);
  const reasonFor = (replica: ReplicaSnapshot): string => {
    if (earlier.includes(replica.node)) return SET_ASIDE.tried;
    const { height } = replica;
    const eligible = `could have answered${height < (chosen?.height ?? 0) ? ` at the lower height ${height}` : ''}`;
    // A trace does not say whether a session or an earlier write tied the call to one node.
    const outbid =
      kind === 'timeless' || kind === 'pending'
        ? 'another node held the session or transaction, or looked quicker'
        : 'another node looked quicker, or came up first';
    return obstacle(replica, attempt) ?? `${eligible}, but ${outbid}`;
  };
  return attempt.fleet
    .filter((replica) => replica !== chosen)
    .map((replica) => ({ node: replica.node, reason: reasonFor(replica) }));
}

/** What kept each node from a request that reached none. */
export function obstacles(search: SearchTrace): PassedOver[] {
  return search.fleet.flatMap((replica) => {
    const reason = obstacle(replica, search);
    return reason === undefined ? [] : [{ node: replica.node, reason }];
  });
}

function obstacle(
  { node, standing, height }: ReplicaSnapshot,
  { needed, setAside }: SearchTrace,
): string | undefined {
  if (standing !== 'credible') return STANDINGS[standing];
  if (height < 0) return 'was not yet known to be on the served branch';
  if (height < needed) return `was at height ${height}, under the ${needed} needed`;
  const aside = setAside?.get(node);
  return aside && SET_ASIDE[aside];
}

const NAMES_SHOWN = 8;

/** One sentence for each reason, with the nodes that it held for. */
export function describePassedOver(others: readonly PassedOver[]): string[] {
  return [...new Set(others.map(({ reason }) => reason))].map((reason) => {
    const names = others.filter((other) => other.reason === reason).map(({ node }) => node);
    const more = names.length > NAMES_SHOWN ? [`${names.length - NAMES_SHOWN} more`] : [];
    const subject = list([...names.slice(0, NAMES_SHOWN), ...more]);
    return `${names.length > 1 ? 'each of ' : ''}${subject} ${reason}`;
  });
}
