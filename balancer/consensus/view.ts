import { isPresent, type Present, type Replica, type ReplicaSnapshot } from './replica.js';
import { holds, onSameBranch, type Tip } from './tip.js';

/** A ledger at one moment. Requests read it, and the ledger replaces it whole. */
export interface View {
  /** Counts the times that the served block was given up. Older answers are then void. */
  readonly epoch: number;
  /** The highest block that any reply may have been based on. */
  readonly served: Tip | undefined;
  /** Its height, or -1. */
  readonly height: number;
  /** The height that is served, or is being saved so that it can be. */
  readonly rising: number;
  /** The highest block that a usable node holds and that may be served, or -1. */
  readonly best: number;
  /** The oldest state that a read may be given, if it arrives now. */
  readonly floor: number;
  /** The highest block that can no longer be rolled back. */
  readonly finalHeight: number;
  /** What most nodes call final and safe, on a chain that says. */
  readonly finality: { readonly finalHeight?: number; readonly safeHeight?: number };
  /** The credible replicas that are in service, at any height. */
  readonly usable: readonly Replica[];
  /** Those of them that hold the served block. */
  readonly holders: readonly Replica[];
  /** Every replica, in config order. */
  readonly snapshot: readonly ReplicaSnapshot[];
}

export const EMPTY_VIEW: View = {
  epoch: 0,
  served: undefined,
  height: -1,
  rising: -1,
  best: -1,
  floor: -1,
  finalHeight: -1,
  finality: {},
  usable: [],
  holders: [],
  snapshot: [],
};

/** Whether a read that arrives now could be answered. */
export function canServe({ best, floor }: View): boolean {
  return best >= floor && best >= 0;
}

/** Leaves out the backups, unless there is nothing else. */
export function preferPrimaries(replicas: readonly Replica[]): readonly Replica[] {
  const primaries = replicas.filter(({ node }) => !node.config.backup);
  return primaries.length > 0 ? primaries : replicas;
}

/** The one rule for finality: the highest block that more than half of the nodes call so. */
export function finalityOf(replicas: readonly Replica[], served: number): View['finality'] {
  const byMajority = (key: 'finalHeight' | 'safeHeight'): number | undefined => {
    const heights = replicas.flatMap(({ tip }) => tip?.head[key] ?? []).sort((a, b) => b - a);
    const height = heights[heights.length >> 1];
    return height === undefined ? undefined : Math.min(height, served);
  };
  return { finalHeight: byMajority('finalHeight'), safeHeight: byMajority('safeHeight') };
}

/**
 * Compares each replica with the served block, by id, and gives where it stands. What is unchanged
 * is reused. `lookUp` is asked for each id that is missing, and until then earlier findings stand.
 */
export function takeSnapshots(
  replicas: readonly Replica[],
  served: Tip | undefined,
  isNewEpoch: boolean,
  lookUp: (replica: Replica, height: number) => void,
): ReplicaSnapshot[] {
  const credible = replicas.filter(isPresent).filter(({ standing }) => standing === 'credible');
  // A saved block comes with no ancestors, so a node that holds it is asked for them.
  const holder = credible.find(({ tip }) => served && holds(tip, served));

  const verifiedTo = (replica: Present): number => {
    const { tip, snapshot } = replica;
    if (!served) return -1;
    const height = Math.min(tip.head.height, served.head.height);
    const isBelow = height < served.head.height;
    const isOnBranch =
      onSameBranch(tip, served) ?? (isBelow ? holder && onSameBranch(tip, holder.tip) : undefined);
    if (isOnBranch !== undefined) return isOnBranch ? height : -1;
    const knower = isBelow ? holder : replica;
    if (knower) lookUp(knower, height);
    return isNewEpoch ? -1 : snapshot.verifiedTo;
  };

  return replicas.map((replica) => {
    const { node, absence, quarantine, snapshot: old } = replica;
    const isCredible = isPresent(replica) && replica.standing === 'credible';
    const aside = node.drained ? 'drained' : quarantine === undefined ? undefined : 'quarantined';
    const now: ReplicaSnapshot = {
      node: node.name,
      standing: aside ?? absence?.state ?? replica.standing,
      height: isCredible ? replica.tip.head.height : -1,
      verifiedTo: isCredible ? verifiedTo(replica) : -1,
    };
    const isSame =
      now.standing === old.standing &&
      now.height === old.height &&
      now.verifiedTo === old.verifiedTo;
    return isSame ? old : now;
  });
}
