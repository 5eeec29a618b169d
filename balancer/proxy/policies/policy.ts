import type { NodeHealth } from '../../health/node-health.js';
import type { NodeLoad } from '../../upstream/node-load.js';

/** What a policy may know of a node. */
export interface PricedNode {
  readonly cores: number;
  readonly load: NodeLoad;
  readonly health: NodeHealth;
}

/** A node that is allowed to answer the request. */
export interface Candidate {
  readonly node: PricedNode;
  /** `share` is the part of its usual traffic that the node should get while it slow-starts. */
  readonly breaker: { share(now: number): number };
}

/** What one request is expected to take on a node with room to spare, in milliseconds. */
export interface RouteCost {
  readonly ms: number;
  /** A read that has taken this long is worth sending to a second node. */
  readonly hedgeAfter: number;
}

/**
 * `failed` is the node's fault. `inconclusive` is anything else short of a good answer, such as a
 * cancelled hedge or a client's mistake: a good answer would have taken at least as long.
 */
export type Measured = 'answered' | 'failed' | 'inconclusive';

/** One finished or abandoned request. */
export interface Measurement {
  readonly node: PricedNode;
  readonly cost: RouteCost;
  readonly elapsed: number;
  /** Requests in flight on the node when this one was sent, itself included. */
  readonly crowd: number;
  readonly result: Measured;
}

export interface Selection<Option> {
  readonly chosen: Option;
  /** Those that would have been chosen, but for a slowdown that the forecaster foresees. */
  readonly avoided: readonly Option[];
}

/** Chooses among nodes that are all allowed to answer. */
export interface Policy {
  /** Reads go to the highest nodes alone, rather than to all at the served height. */
  readonly highestOnly?: boolean;
  /** `candidates` must not be empty. Penalties and slow start are applied here. */
  pick<Option extends Candidate>(
    candidates: readonly Option[],
    cost: RouteCost,
    now: number,
  ): Selection<Option>;
  /** Whether a hedge sent to the node would delay nothing else. */
  hasSpare(node: PricedNode, now: number): boolean;
  learn?(measurement: Measurement, now: number): void;
}
