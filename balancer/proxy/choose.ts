import type { Call } from '../../src/chains/call.js';
import type { Replica } from '../consensus/replica.js';
import type { Policy, RouteCost } from './policies/policy.js';
import type { SetAside } from './trace.js';

/** What one attempt needs of a node. */
export interface Demand {
  readonly call: Call;
  readonly cost: RouteCost;
  /** The lowest height that will do. */
  readonly needed: number;
  /** Nodes under this height must be known to be on the served branch, and are a last resort. */
  readonly preferred: number;
  readonly maxInFlight: number;
  readonly writers: readonly string[] | undefined;
  /** Nodes that have had a try. One that is listed twice gets no more. */
  readonly tried: readonly Replica[] | undefined;
  /** Filled in while choosing, to explain the choice. */
  setAside: Map<string, SetAside> | undefined;
}

/** Comparing this many nodes is as good as comparing all, and keeps large fleets cheap. */
const COMPARED = 8;

/** A node in a later rank is used only when no node in an earlier one could serve. */
const RANKS = { lagging: 1, 'not-writer': 1, backup: 2, resting: 3, tried: 4 } as const;
const NEVER = Infinity;

/** The cheapest node that may answer; `full` when the right nodes must be waited for. */
export function choose(
  replicas: readonly Replica[],
  demand: Demand,
  policy: Policy,
  now: number,
  start: number,
): Replica | 'full' | undefined {
  let candidates: Replica[] = [];
  let chosenRank = NEVER;
  let fullRank = NEVER;
  let compared = 0;
  for (let step = 0; step < replicas.length && compared < COMPARED; step++) {
    const replica = replicas[(start + step) % replicas.length] as Replica;
    const rank = rankOf(replica, demand, now);
    if (rank === NEVER || rank > chosenRank) continue;
    const { node } = replica;
    if (node.load.inFlight >= demand.maxInFlight) {
      fullRank = Math.min(fullRank, rank);
      setAside(demand, replica, 'full');
      continue;
    }
    if (rank === 0) compared++;
    if (rank < chosenRank) candidates = [];
    candidates.push(replica);
    chosenRank = rank;
  }
  if (fullRank < chosenRank) return 'full';
  return candidates.length > 0 ? policy.pick(candidates, demand.cost, now).chosen : undefined;
}

export function triesOn(replica: Replica, tried: Demand['tried']): number {
  return tried ? tried.filter((other) => other === replica).length : 0;
}

function rankOf(replica: Replica, demand: Demand, now: number): number {
  const { node, height } = replica;
  const { call, writers } = demand;
  if (height < 0 || height < demand.needed) return NEVER;
  const isLagging = height < demand.preferred;
  if (isLagging && call.kind === 'read' && !replica.verified) return NEVER;
  if (call.history && !replica.keeps(call.history.kind, call.history.from, now)) {
    return setAside(demand, replica, 'pruned', NEVER);
  }
  const isWriter = !writers || writers.includes(node.name);
  if (!isWriter && call.kind !== 'pending') return setAside(demand, replica, 'not-writer', NEVER);

  const tries = triesOn(replica, demand.tried);
  if (tries > 0) return setAside(demand, replica, 'tried', tries > 1 ? NEVER : RANKS.tried);
  const isThrottled = now < node.load.throttledUntil;
  if (isThrottled && node.config.backup) return setAside(demand, replica, 'resting', NEVER);
  if (isThrottled || replica.breaker.isResting(now)) {
    return setAside(demand, replica, 'resting', RANKS.resting);
  }
  if (node.config.backup) return setAside(demand, replica, 'backup', RANKS.backup);
  if (!isWriter) return setAside(demand, replica, 'not-writer', RANKS['not-writer']);
  // A final block is as good from a lagging node, which has little else to do.
  return isLagging && !call.fixed ? RANKS.lagging : 0;
}

function setAside(demand: Demand, { node }: Replica, reason: SetAside, rank = NEVER): number {
  demand.setAside ??= new Map();
  if (demand.setAside.size < 2 * COMPARED) demand.setAside.set(node.name, reason);
  return rank;
}
