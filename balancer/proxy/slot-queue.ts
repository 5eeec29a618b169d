import type { UpstreamNode } from '../upstream/node.js';

export interface Waiter {
  wake(): void;
}

/** How many waiters are offered a slot that they cannot use, before it is left for newcomers. */
const MAX_OFFERS = 32;

/** Requests waiting for any node to have room, oldest first. */
export class SlotQueue {
  readonly waiters = new Set<Waiter>();

  slotFreed({ load }: UpstreamNode): void {
    if (this.waiters.size === 0) return;
    const { inFlight } = load;
    let offers = 0;
    for (const waiter of this.waiters) {
      waiter.wake();
      if (load.inFlight > inFlight || ++offers === MAX_OFFERS) return;
    }
  }
}
