import type { Trace } from '../../proxy/trace.js';
import { Trailing } from './trailing.js';

/** One client's use of a pool over the last ten seconds. */
export interface ClientShare {
  /** Its name under `clients`, or else its address. */
  readonly name: string;
  readonly perSecond: number;
  /** Refused for being over its rate limit or its share. */
  readonly limitedPerSecond: number;
  /** Its part of the time that the nodes spent on requests. */
  readonly nodeTimeRatio: number;
}

export class ClientTotals {
  requests = 0;
  limited = 0;
  nodeMs = 0;
  readonly trailing = new Trailing();
}

const MAX_ADDRESSES = 500;
const TOO_MANY_REQUESTS = 429;

/** Who uses a pool. Named clients are counted for good, and addresses while they are active. */
export class ClientShares {
  readonly named = new Map<string, ClientTotals>();
  private readonly addresses = new Map<string, ClientTotals>();

  count({ client, status }: Trace, address = 'unknown', nodeMs = 0): void {
    const known = client === undefined ? this.addresses : this.named;
    const name = client ?? (known.size < MAX_ADDRESSES || known.has(address) ? address : 'others');
    let totals = known.get(name);
    if (!totals) known.set(name, (totals = new ClientTotals()));
    totals.requests++;
    totals.nodeMs += nodeMs;
    if (status === TOO_MANY_REQUESTS) totals.limited++;
  }

  roll(now: number): void {
    for (const [name, totals] of [...this.named, ...this.addresses]) {
      totals.trailing.note(now, [totals.requests, totals.limited, totals.nodeMs]);
      if (totals.trailing.perSecond[0] === 0) this.addresses.delete(name);
    }
  }

  /** The active clients, heaviest first. */
  list(): ClientShare[] {
    const active = [...this.named, ...this.addresses].flatMap(([name, { trailing }]) => {
      const [perSecond = 0, limitedPerSecond = 0, nodeMs = 0] = trailing.perSecond;
      return perSecond > 0 ? [{ name, perSecond, limitedPerSecond, nodeMs }] : [];
    });
    const allMs = active.reduce((sum, { nodeMs }) => sum + nodeMs, 0);
    return active
      .sort((a, b) => b.nodeMs - a.nodeMs || b.perSecond - a.perSecond)
      .map(({ nodeMs, ...share }) => ({ ...share, nodeTimeRatio: nodeMs / allMs || 0 }));
  }
}
