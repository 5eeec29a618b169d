import { CircuitBreaker } from '../upstream/circuit-breaker.js';
import type { UpstreamNode } from '../upstream/node.js';
import type { Tip } from './tip.js';

/** Why a node has no head to offer. */
export interface Absence {
  readonly state: 'unknown' | 'down' | 'booting' | 'syncing';
  readonly reason: string;
}

export type Standing = 'credible' | 'forked' | 'wrong-network' | 'absurd-height';

export interface ReplicaSnapshot {
  readonly node: string;
  readonly standing: Absence['state'] | Standing | 'drained';
  readonly height: number;
}

/** How long a learnt pruning bound is believed. The node may be swapped for an archive. */
const PRUNING_LASTS_MS = 600_000;

/** One node's copy of one ledger. */
export class Replica {
  readonly breaker = new CircuitBreaker();
  /** The last head seen, kept while the node is absent. */
  tip: Tip | undefined;
  absence: Absence | undefined = { state: 'unknown', reason: 'has not been probed yet' };
  standing: Standing = 'credible';
  /** The height that it can serve now, or -1. */
  height = -1;
  /** Its ids were compared with the served branch, rather than assumed to match. */
  verified = false;
  /** It was seen on a rival branch while the served one was alive. */
  outvoted = false;
  /** The monotonic time at which its head last changed. */
  movedAt = 0;
  private readonly pruned = new Map<string, { below: number; until: number }>();

  constructor(readonly node: UpstreamNode) {}

  keeps(kind: string, from: number, now: number): boolean {
    const blocks = this.node.config.keeps[kind];
    if (blocks !== undefined && from <= this.height - blocks) return false;
    const learnt = this.pruned.get(kind);
    return !learnt || from >= learnt.below || now > learnt.until;
  }

  learnPruned(kind: string, height: number, now: number): void {
    if (!this.keeps(kind, height, now)) return;
    this.pruned.set(kind, { below: height + 1, until: now + PRUNING_LASTS_MS });
  }
}

/** A replica that answered its last probe. */
export type Present = Replica & { tip: Tip };

export function isPresent(replica: Replica): replica is Present {
  return replica.absence === undefined && replica.tip !== undefined;
}

/** Reuses all that it can of `before`, since thousands of traces may each hold a snapshot. */
export function snapshotOf(
  replicas: readonly Replica[],
  before: readonly ReplicaSnapshot[],
): readonly ReplicaSnapshot[] {
  const now = replicas.map(({ node, absence, standing, height }, index): ReplicaSnapshot => {
    const shown = node.drained ? 'drained' : (absence?.state ?? standing);
    const old = before[index];
    const isSame = old?.node === node.name && old.standing === shown && old.height === height;
    return isSame ? old : { node: node.name, standing: shown, height };
  });
  const isSame = now.length === before.length && now.every((one, index) => one === before[index]);
  return isSame ? before : now;
}
