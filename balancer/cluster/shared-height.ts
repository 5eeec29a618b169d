import type { Ledger } from '../consensus/ledger.js';
import { fromSavedBlock, toSavedBlock } from '../consensus/saved-state.js';
import { heightOf, type Served } from './shared-state.js';

/** Keeps one ledger's served height in step with the store's. */
export class SharedHeight {
  /** What the store held when it last agreed with this balancer. */
  private agreed: Served | undefined;

  constructor(private readonly ledger: Ledger) {}

  /** No balancer will answer from below this height, until a fall. */
  get stored(): number {
    return heightOf(this.agreed);
  }

  get isInStep(): boolean {
    return this.agreed !== undefined && this.stored === this.ledger.served.height;
  }

  /** The height fell here, and the store has not accepted that yet. */
  get isFalling(): boolean {
    return this.ledger.served.height < this.stored;
  }

  /** Takes in what the store holds, and returns what it should hold. */
  merge(found: Served | undefined, isRefilling: boolean): Served {
    const { ledger, agreed } = this;
    const { served } = ledger;
    const epoch = Math.max(found?.epoch ?? 0, agreed?.epoch ?? 0);
    // A fall stands only if nobody has seen more of the chain since.
    const isUncontested = found?.epoch === agreed?.epoch && heightOf(found) <= this.stored;
    if (this.isFalling && isUncontested) return this.ours(epoch + 1);

    const tip = found?.block && fromSavedBlock(found.block);
    if (heightOf(found) > served.height) ledger.adopt(tip);
    const mayHaveFallen = found !== undefined && found.epoch > (agreed?.epoch ?? -1);
    if (mayHaveFallen && !isRefilling && heightOf(found) < served.height) {
      // A height saved before a restart is not pressed on the others until the nodes are probed.
      if (!ledger.isOpen) return found;
      if (!ledger.replicas.some(({ height }) => height >= served.height)) {
        this.recordFall(`${served.height} to ${heightOf(found)}, following the other balancers`);
        ledger.adopt(tip);
      }
    }
    return served.height > heightOf(found) ? this.ours(epoch) : { ...found, epoch };
  }

  /** Called once the store holds `merged` in place of `found`. */
  agree(found: Served | undefined, merged: Served): void {
    if (heightOf(merged) < heightOf(found)) {
      this.recordFall(`${heightOf(found)} to ${heightOf(merged)} for every balancer`);
    }
    if (this.ledger.isOpen) this.agreed = merged;
  }

  private ours(epoch: number): Served {
    const { tip } = this.ledger.served;
    return { epoch, block: tip && toSavedBlock(tip) };
  }

  private recordFall(move: string): void {
    const message = `The served height went from ${move}`;
    this.ledger.record({ kind: 'shared-fall', message });
  }
}
