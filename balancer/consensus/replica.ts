import type { WriteRole } from '../../src/chains/adapter.js';
import { CircuitBreaker, RouteBreakers } from '../upstream/circuit-breaker.js';
import type { UpstreamNode } from '../upstream/node.js';
import type { Standing } from './fork-choice.js';
import { withStep, type Step } from './progress.js';
import type { Tip } from './tip.js';

/** Why a node has no head to offer. */
export interface Absence {
  readonly state: 'unknown' | 'down' | 'booting' | 'syncing';
  readonly reason: string;
}

/** `uncorroborated` is alone ahead with blocks that the others should have had by now. */
export type ReplicaStanding = Standing | 'uncorroborated';

/** Where a replica stands in one view. Thousands of traces may share it. */
export interface ReplicaSnapshot {
  readonly node: string;
  readonly standing: Absence['state'] | ReplicaStanding | 'drained' | 'quarantined';
  /** Its height if its head is credible, else -1. */
  readonly height: number;
  /** Up to this height its blocks are known, by id, to be the served ones. */
  readonly verifiedTo: number;
}

/** One node's copy of one ledger. */
export class Replica {
  readonly breaker = new CircuitBreaker();
  /** For the errors that it gives on one route, where other nodes answer. */
  readonly routeBreakers = new RouteBreakers();

  // The poller writes these.
  /** The last head seen, kept while the node is absent. */
  tip: Tip | undefined;
  steps: readonly Step[] = [];
  absence: Absence | undefined = { state: 'unknown', reason: 'has not been probed yet' };
  /** The last role seen, kept while the node is absent. */
  writeRole: WriteRole = 'relay';
  /** It is a backup that nobody needs, so its head is old. */
  isAsleep = false;

  // The ledger writes these, as it publishes each view.
  standing: ReplicaStanding = 'credible';
  snapshot: ReplicaSnapshot;

  /** Why its answers are not believed. It completes a sentence that starts with the node's name. */
  quarantine: string | undefined;
  /** Counts its quarantines. Answers that were cached before the last one are void. */
  strikes = 0;

  constructor(readonly node: UpstreamNode) {
    this.snapshot = { node: node.name, standing: 'unknown', height: -1, verifiedTo: -1 };
  }

  /** Its height if its head is credible, else -1. */
  get height(): number {
    return this.snapshot.height;
  }

  get isInService(): boolean {
    return !this.node.drained && this.quarantine === undefined;
  }

  /** The monotonic time at which its head last changed. */
  get movedAt(): number {
    return this.steps.at(-1)?.at ?? 0;
  }

  moveTo(tip: Tip, at: number): void {
    const isSameBranch = tip.ids === this.tip?.ids;
    if (!isSameBranch) this.snapshot = { ...this.snapshot, verifiedTo: -1 };
    if (!isSameBranch || tip.head.id !== this.tip?.head.id) {
      this.steps = withStep(isSameBranch ? this.steps : [], { height: tip.head.height, at });
    }
    this.tip = tip;
    this.absence = undefined;
  }
}

/** A replica that answered its last probe. */
export type Present = Replica & { tip: Tip };

export function isPresent(replica: Replica): replica is Present {
  return replica.absence === undefined && replica.tip !== undefined;
}
