import type { Clock } from '../../../src/clock.js';
import type { UpstreamNode } from '../../upstream/node.js';
import type { Measured, Policy, RouteCost } from '../policies/policy.js';
import type { RouteCosts } from '../policies/route-costs.js';
import type { Request } from '../request.js';
import type { ClientShare, Slots } from './slots.js';

export interface Lessor {
  readonly clock: Clock;
  readonly policy: Policy;
  readonly costs: RouteCosts;
  readonly slots: Slots;
}

/** One request's slot on a node, counted against its client. It is released exactly once. */
export class Lease {
  /** Set when it is released. */
  elapsed = 0;
  private readonly startedAt: number;
  private work: number;
  private readonly crowd: number;
  /** Undefined for a long poll, whose duration says nothing of load. */
  private readonly share: ClientShare | undefined;
  private isHeld = true;

  constructor(
    private readonly pool: Lessor,
    private readonly node: UpstreamNode,
    { call, client }: Request,
    private cost: RouteCost,
  ) {
    const { load } = node;
    this.startedAt = pool.clock.now();
    this.work = cost.ms;
    this.share = call.longPoll ? undefined : pool.slots.shareOf(client);
    if (this.share) {
      load.begin(this.work, this.startedAt);
      pool.slots.take(this.share);
    } else load.sessions++;
    this.crowd = load.inFlight;
  }

  /** Corrects the milliseconds that it is expected to take, once a pack is full. */
  expect(ms: number): void {
    const { load } = this.node;
    this.cost = { ms, hedgeAfter: this.cost.hedgeAfter };
    load.revise(this.work, ms, this.startedAt);
    this.work = ms;
  }

  release(result: Measured): void {
    if (!this.isHeld) return;
    this.isHeld = false;
    const { pool, node, cost, crowd, share } = this;
    const now = pool.clock.now();
    const elapsed = (this.elapsed = now - this.startedAt);
    if (!share) {
      node.load.sessions--;
      return;
    }
    node.load.end(this.work, this.startedAt, now, result === 'answered');
    const measurement = { node, cost, elapsed, crowd, result };
    pool.policy.learn?.(measurement, now);
    pool.costs.learn(measurement);
    pool.slots.free(share, elapsed, now);
  }
}
