import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../src/clock.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Ledger } from '../consensus/ledger.js';
import { SharedDrains } from './shared-drains.js';
import { SharedHeight } from './shared-height.js';
import { parseSharedState } from './shared-state.js';
import type { StoreLink } from './store-link.js';

export interface ReplicationHost {
  readonly clock: Clock;
  readonly fleets: readonly Fleet[];
}

/**
 * How long a store that may have lost data is not relied on. In that time the other balancers
 * reconnect and put their heights back, and this one probes the nodes and follows their heads.
 */
const RECOVERY_MS = 2000;

/** Merges this balancer's heights and drains with the store's, by compare-and-swap. */
export class Replication {
  private readonly heights = new WeakMap<Ledger, SharedHeight>();
  private readonly drains = new SharedDrains();
  /** The state as last agreed. */
  private text: string | undefined;
  private isRefilling = true;
  private refillingSince: number | undefined;
  private connections = 1;
  private reconnectedAt = -Infinity;

  constructor(
    private readonly link: StoreLink,
    private readonly host: ReplicationHost,
  ) {}

  get isRecovering(): boolean {
    return this.isRefilling || this.host.clock.now() - this.reconnectedAt < RECOVERY_MS;
  }

  heightOf(ledger: Ledger): SharedHeight {
    let height = this.heights.get(ledger);
    if (!height) this.heights.set(ledger, (height = new SharedHeight(ledger)));
    return height;
  }

  /** Usually one read that finds nothing new. Only a thorough exchange looks for local drains. */
  async exchange(isThorough: boolean): Promise<void> {
    const { link, host } = this;
    let found = await link.read();
    if (link.connections !== this.connections) {
      this.connections = link.connections;
      this.reconnectedAt = host.clock.now();
    } else if (found === this.text && !isThorough && this.isInStep()) return;

    for (;;) {
      const { text, agree } = this.merge(found);
      if (text !== found) found = await link.swap(found, text);
      if (text !== found) continue;
      agree();
      return;
    }
  }

  private isInStep(): boolean {
    for (const fleet of this.host.fleets) {
      for (const ledger of fleet.ledgers.values()) {
        if (!this.heightOf(ledger).isInStep) return false;
      }
    }
    return true;
  }

  /** The state that the store should hold, and what to do once it does. */
  private merge(found: string | null): { text: string; agree: () => void } {
    const { clock, fleets } = this.host;
    const before = parseSharedState(found);
    if (found === null || !before.isRefilling) this.refillingSince = undefined;
    const isRefilling =
      before.isRefilling && clock.now() - (this.refillingSince ??= clock.now()) < RECOVERY_MS;

    const served = { ...before.served };
    const agreements = fleets.flatMap((fleet) =>
      [...fleet.ledgers.values()].map((ledger) => {
        const key = `${fleet.name}/${ledger.name}`;
        const height = this.heightOf(ledger);
        const merged = (served[key] = height.merge(before.served[key], before.isRefilling));
        return () => height.agree(before.served[key], merged);
      }),
    );
    const drains = this.drains.merge(before.drains, fleets);
    const after = { ...before, isRefilling, served, drains };
    const text = found !== null && isDeepStrictEqual(before, after) ? found : JSON.stringify(after);
    return {
      text,
      agree: () => {
        this.text = text;
        this.isRefilling = isRefilling;
        for (const agree of agreements) agree();
      },
    };
  }
}
