import { refusals } from '../../../src/chains/refusal.js';
import type { Clock } from '../../../src/clock.js';
import type { PoolCounts } from '../../../src/store/writes.js';
import type { AccessObserver } from '../../proxy/incoming.js';
import type { Trace } from '../../proxy/trace.js';
import type { NodeLoad } from '../../upstream/node-load.js';

type Counters = Pick<NodeLoad, 'requests' | 'workDone'>;

export interface MeteredPool {
  readonly name: string;
  readonly nodes: readonly { readonly name: string; readonly load: Counters }[];
}

/**
 * Counts each pool's demand: the requests that its nodes were sent, and those that were refused
 * because every node was full. Without the latter, a pool that is too small would look big enough.
 */
export class DemandMeter implements AccessObserver {
  private readonly counted = new WeakMap<Counters, Counters>();
  private readonly refused = new Map<string, number>();
  private readAt: number;

  constructor(private readonly clock: Clock) {
    this.readAt = clock.now();
  }

  finished({ outcome, kind, pool }: Trace): void {
    if (outcome !== refusals.overloaded.code || kind === 'batch') return;
    this.refused.set(pool, (this.refused.get(pool) ?? 0) + 1);
  }

  /** The counts since the last reading, dated by the middle of that time. */
  read(pools: readonly MeteredPool[]): PoolCounts[] {
    const elapsed = this.clock.now() - this.readAt;
    this.readAt += elapsed;
    const at = Math.round(this.clock.wall() - elapsed / 2);
    const counts = pools.map(({ name: pool, nodes: members }) => {
      const nodes = members.map(({ name, load }) => {
        const { requests, workDone } = load;
        const before = this.counted.get(load) ?? { requests: 0, workDone: 0 };
        this.counted.set(load, { requests, workDone });
        return {
          name,
          requests: requests - before.requests,
          busy: (workDone - before.workDone) / 1000,
        };
      });
      const requests = nodes.reduce(
        (sum, node) => sum + node.requests,
        this.refused.get(pool) ?? 0,
      );
      return { pool, at, seconds: elapsed / 1000, requests, nodes };
    });
    this.refused.clear();
    return counts;
  }
}
