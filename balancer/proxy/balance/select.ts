// Which nodes may take a call. Height, credibility and role are rules, and load is a preference, so
// no policy or forecast can make a stale node answer, or remove the last good one.
import { isWrite, type Call } from '../../../src/chains/call.js';
import { writersOf, type PoolConfig } from '../../../src/config/pool-schema.js';
import type { Ledger } from '../../consensus/ledger.js';
import type { Replica } from '../../consensus/replica.js';
import type { Requirements } from '../attempt.js';
import type { Policy } from '../policies/policy.js';
import type { SetAside } from '../trace.js';

/** A node in a later rank is used only when no node in an earlier one could serve. */
export const RANKS = {
  lagging: 1,
  'not-writer': 1,
  ahead: 2,
  backup: 3,
  resting: 4,
  reserved: 5,
  tried: 6,
  unable: 7,
} as const;
const NEVER = Infinity;

/** Comparing this many nodes is as good as comparing all, and keeps large fleets cheap. */
const COMPARED = 8;
/** A forger that is this far behind is not the one that keeps the chain going. */
const FORGER_GONE_AFTER_BLOCKS = 2;

/** How things stand for one choice. */
export interface Search {
  readonly needs: Requirements;
  readonly now: number;
  /** For a call that is or follows a write: the nodes that can get it into a block. */
  readonly writers: readonly Replica[] | undefined;
  /** The node that is kept free of this client's heavy requests. */
  readonly reserved: Replica | undefined;
  readonly maxInFlight: number;
}

export interface Choice {
  readonly replica: Replica;
  readonly rank: number;
}

/**
 * The named writers, or else the nodes that forge, whether or not they are in service. Relays count
 * only when the chain goes on without those, since a relay would hold a write that nobody takes.
 */
export function writersFor(config: PoolConfig, { name, replicas, view }: Ledger): Replica[] {
  const named = writersOf(config, name);
  if (named) return replicas.filter(({ node }) => named.includes(node.name));
  const forgers = replicas.filter(
    ({ writeRole, standing, tip }) =>
      writeRole === 'forger' &&
      (standing === 'credible' || standing === 'uncorroborated') &&
      (tip?.head.height ?? -1) + FORGER_GONE_AFTER_BLOCKS >= view.best,
  );
  return forgers.length > 0 ? forgers : replicas.filter(({ writeRole }) => writeRole === 'relay');
}

/** The cheapest node of the best rank; `full` when the right nodes must be waited for. */
export function select(
  replicas: readonly Replica[],
  search: Search,
  policy: Policy,
  start: number,
): Choice | 'full' | undefined {
  const { needs, now } = search;
  let candidates: Replica[] = [];
  let bestRank = NEVER;
  let fullRank = NEVER;
  for (let step = 0; step < replicas.length; step++) {
    const replica = replicas[(start + step) % replicas.length] as Replica;
    const rank = rankOf(replica, search);
    if (rank === NEVER || rank > bestRank) continue;
    const { load, budget } = replica.node;
    if (load.inFlight >= search.maxInFlight || !budget.hasRoom(now)) {
      fullRank = Math.min(fullRank, rank);
      setAside(needs, replica, 'full');
      continue;
    }
    if (rank < bestRank) candidates = [];
    bestRank = rank;
    if (candidates.push(replica) >= COMPARED && rank === 0) break;
  }
  if (fullRank < bestRank) return 'full';
  if (candidates.length === 0) return undefined;
  const { chosen, avoided } = policy.pick(candidates, needs.cost, now);
  for (const replica of avoided) setAside(needs, replica, 'forecast');
  return { replica: chosen, rank: bestRank };
}

export function rankOf(replica: Replica, { needs, now, writers, reserved }: Search): number {
  const { node, snapshot } = replica;
  const { request, needed } = needs;
  const { call, ledger, restriction } = request;
  const isRead = call.kind === 'read';
  if ((isRead ? snapshot.verifiedTo : snapshot.height) < needed) return NEVER;
  if (call.node !== undefined && call.node !== node.name) return NEVER;
  if (request.isTakenByOther(replica) || (restriction?.isBackground && node.isThirdParty))
    return NEVER;
  const isWriter = !writers || writers.includes(replica);
  if (!isWriter && isWrite(call)) return setAside(needs, replica, 'not-writer');
  if (node.budget.isBarred(now)) return setAside(needs, replica, 'over-budget');
  const isThrottled = node.budget.isThrottled(now);

  const tried = needs.tried?.get(replica);
  if (tried === 'ruled-out') return setAside(needs, replica, 'tried');
  if (!node.capabilities.allow(call, snapshot.height)) {
    // A belief may be wrong, so when beliefs rule out every node, one is asked anyway.
    return setAside(needs, replica, 'unable', needs.tried ? NEVER : RANKS.unable);
  }
  if (tried) return setAside(needs, replica, 'tried', RANKS.tried);
  if (replica === reserved) return setAside(needs, replica, 'reserved', RANKS.reserved);
  const isFailing =
    replica.breaker.isResting(now) || replica.routeBreakers.isResting(call.route, now);
  if (isThrottled || isFailing) return setAside(needs, replica, 'resting', RANKS.resting);
  if (node.config.backup) return setAside(needs, replica, 'backup', RANKS.backup);

  const { view } = ledger;
  const isAhead = isRead
    ? snapshot.height > view.rising && !isBounded(call, view.height)
    : snapshot.height > view.best && replica.writeRole !== 'forger' && isWrite(call);
  if (isAhead) return setAside(needs, replica, 'ahead', RANKS.ahead);
  if (!isWriter) return setAside(needs, replica, 'not-writer', RANKS['not-writer']);
  // A read has had its height checked. Anything else is better on a node that is keeping up.
  return !isRead && snapshot.height < view.floor ? RANKS.lagging : 0;
}

/** Whether the answer can show nothing above the served block, however far ahead its node is. */
function isBounded({ pin, fixed, height }: Call, served: number): boolean {
  return pin !== undefined || (fixed === true && height !== undefined && height <= served);
}

function setAside(needs: Requirements, { node }: Replica, reason: SetAside, rank = NEVER): number {
  needs.setAside ??= new Map();
  if (needs.setAside.size < 2 * COMPARED) needs.setAside.set(node.name, reason);
  return rank;
}
