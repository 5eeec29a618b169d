import type { Pack } from './packs.js';

/** A batch takes this many slots at a time, so that one request cannot fill every node. */
const WIDTH = 16;

/** The calls of one batch, as they take turns for the nodes. */
export class BatchTurns {
  /** The packs that may still take calls. */
  packs: Pack[] = [];
  /** Its requests in flight, and its calls in the queue for a slot. */
  private active = 0;
  private readonly parked = new Set<() => void>();
  private isCalling = false;

  get isFull(): boolean {
    return this.active >= WIDTH;
  }

  enter(): void {
    this.active++;
  }

  leave(): void {
    this.active--;
    // This object may outlive its batch until a full collection, and must not keep the calls alive.
    this.packs = this.packs.filter(({ isOpen }) => isOpen);
    this.callParked();
  }

  opened(pack: Pack): void {
    this.packs = [...this.packs.filter(({ isOpen }) => isOpen), pack];
    this.callParked();
  }

  park(wake: () => void): void {
    this.parked.add(wake);
  }

  unpark(wake: () => void): void {
    this.parked.delete(wake);
  }

  /** In order, until one has to stay. It waits a moment, as its caller may be a parked call. */
  private callParked(): void {
    if (this.isCalling || this.parked.size === 0) return;
    this.isCalling = true;
    queueMicrotask(() => {
      for (const wake of this.parked) {
        wake();
        if (this.parked.has(wake)) break;
      }
      this.isCalling = false;
    });
  }
}
