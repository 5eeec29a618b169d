import type { Head } from '../../src/chains/adapter.js';
import { isWrite } from '../../src/chains/call.js';
import type { PoolConfig } from '../../src/config/pool-schema.js';
import type { Replica } from '../consensus/replica.js';
import type { Tip } from '../consensus/tip.js';
import type { RouteCost } from './policies/policy.js';
import type { Request } from './request.js';
import type { Response, Result, Service } from './service.js';
import type { AttemptTrace, SetAside } from './trace.js';

/** `passed-over` gets another try if no other node can serve, and `ruled-out` gets none. */
export type Tried = 'passed-over' | 'ruled-out';

/** What one call needs of a node, over all its attempts. */
export class Requirements {
  /** The oldest state that will do: the served height on arrival, less any lag that is allowed. */
  floor: number;
  /** The height that a node must have. */
  needed = 0;
  /** The call concerns a final block alone, so any node that has that block will do. */
  isFinal = false;
  /** A lower node did not find it, so only the highest can say that it does not exist. */
  wantsBest = false;
  /** The most calls that it may be packed with. */
  packLimit = Infinity;
  tried: Map<Replica, Tried> | undefined;
  /** Why nodes were left out of the last choice. */
  setAside: Map<string, SetAside> | undefined;
  private epoch: number;

  constructor(
    readonly request: Request,
    readonly cost: RouteCost,
  ) {
    this.floor = request.ledger.view.floor;
    this.epoch = request.ledger.view.epoch;
  }

  /** Takes in the ledger's latest view, before each choice. */
  refresh({ whenBehind }: PoolConfig, highestOnly: boolean): void {
    const { call, ledger, minHeight } = this.request;
    const { view } = ledger;
    const isNoted = view.epoch === this.epoch && this.floor >= 0 && this.floor <= view.height;
    this.floor = Math.max(isNoted && whenBehind === 'wait' ? this.floor : view.floor, minHeight);
    this.epoch = view.epoch;
    this.setAside = undefined;
    if (call.kind !== 'read') {
      // A write that sits on a stuck node is lost.
      this.needed = isWrite(call) ? Math.max(0, Math.min(view.floor, view.height)) : 0;
      return;
    }
    const named = call.height ?? -1;
    this.isFinal =
      call.fixed === true &&
      named >= 0 &&
      named <= view.finalHeight &&
      minHeight <= view.height &&
      !this.wantsBest;
    const highest = this.wantsBest || highestOnly ? view.best : Math.min(named, view.best);
    this.needed = this.isFinal ? named : Math.max(0, this.floor, highest);
  }

  mark(replica: Replica, tried: Tried): void {
    if (this.tried?.get(replica) !== 'ruled-out') (this.tried ??= new Map()).set(replica, tried);
  }
}

/** Where an attempt went, and what was known when it left. */
export interface Placement {
  readonly replica: Replica;
  readonly rank: number;
  readonly epoch: number;
  /** The node's head. */
  readonly tip: Tip;
  /** The block that the request is pinned to. */
  readonly pinned: Head | undefined;
  readonly trace: AttemptTrace;
}

/** One try at a call, on one node. */
export class Attempt {
  placement: Placement | undefined = undefined;

  constructor(
    readonly needs: Requirements,
    /** Told now and then while it takes longer than it should, and when its node is lost. */
    readonly owner: { overdue(attempt: Attempt, nodeIsLost: boolean): void },
    /** Set on a hedge, which never waits: whether the node that was found is worth asking. */
    readonly isWorthAsking?: (replica: Replica) => boolean,
  ) {}
}

export type PlacedAttempt = Attempt & { readonly placement: Placement };

/** Why an attempt gave nothing that the client may have. */
export type Miss =
  /** No node is left to try. */
  | { readonly miss: 'exhausted' }
  | { readonly miss: 'transport'; readonly error: Error; readonly wasSent: boolean }
  /** The answer may be from an older state, or another branch, than is served. */
  | { readonly miss: 'too-old' }
  /** The answer may be from a block that the node alone holds. */
  | { readonly miss: 'ahead' }
  /** It was not found, and another node is higher. */
  | { readonly miss: 'seek-higher' }
  /** The node turned down the batch that it travelled in. */
  | { readonly miss: 'repack' }
  /** The node is known to lack part of what was asked for. */
  | { readonly miss: 'not-kept' }
  /** Another node may keep more. */
  | { readonly miss: 'may-be-pruned'; readonly response: Response };

export type AttemptResult = Result | Miss;
export type AttemptService = Service<Attempt, AttemptResult>;

export function isAnswered(result: AttemptResult): result is Response {
  return 'verdict' in result;
}
