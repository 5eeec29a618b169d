import type { UpstreamNode } from '../../upstream/node.js';

/** What one request is expected to take on a node with room to spare, in milliseconds. */
export interface RouteCost {
  readonly ms: number;
  /** A read that has taken this long is worth sending to a second node. */
  readonly hedgeAfter: number;
}

/** One finished or abandoned request. */
export interface Measurement {
  readonly node: UpstreamNode;
  readonly cost: RouteCost;
  readonly elapsed: number;
  /** Requests in flight on the node when this one was sent, itself included. */
  readonly crowd: number;
  /** False when it was cancelled or failed, so that `elapsed` is only a lower bound. */
  readonly isComplete: boolean;
}

/** Chooses among nodes that are all allowed to answer. */
export interface Policy {
  /** Reads go to the highest nodes alone, rather than to all at the served height. */
  readonly highestOnly?: boolean;
  /** The node with the lowest price gets the request. Prices are positive. */
  price(node: UpstreamNode, cost: RouteCost, now: number): number;
  /** Whether a hedge sent to the node would delay nothing else. */
  hasSpare(node: UpstreamNode, now: number): boolean;
  learn?(measurement: Measurement, now: number): void;
}
