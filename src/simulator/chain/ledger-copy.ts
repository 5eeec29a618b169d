import type { Clock } from '../../clock.js';
import { digest } from './digest.js';
import type { Ledger, Transaction } from './ledger.js';

export interface Block {
  readonly id: string;
  readonly previousId: string;
  readonly height: number;
  /** Unix milliseconds. */
  readonly time: number;
}

/** How far back a lookup by block id searches. */
const SEARCH_DEPTH = 2000;
const OTHER_NETWORK = 'other-network';

/** One node's copy of a ledger, with every way in which it can differ from the network's. */
export class LedgerCopy {
  /** Ids of the transactions that this node accepted. Others learn of them from a block. */
  readonly accepted = new Set<string>();
  private blocksBehind = 0;
  private delayMs = 0;
  private lowest = 0;
  private frozenAt: number | undefined;
  private branch: { from: number; name: string } | undefined;

  constructor(
    readonly name: string,
    readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  get height(): number {
    if (this.frozenAt !== undefined) return this.frozenAt;
    const tip = this.ledger.height;
    let height = tip - this.blocksBehind;
    if (this.delayMs > 0) {
      const seenUpTo = this.clock.wall() - this.delayMs;
      while (height > 1 && this.ledger.timeOf(height) > seenUpTo) height--;
    }
    return Math.max(height, Math.min(this.lowest, tip), 1);
  }

  /** Puts the node this many blocks behind at once, even if its height must fall. */
  lag(blocks: number): void {
    this.follow(blocks, 0, 0);
  }

  /** Lets the node drift to this many blocks behind. Its height never falls. */
  fallBehind(blocks: number): void {
    this.follow(blocks, 0, this.height);
  }

  /** Makes each block reach the node late. Its height never falls. */
  delay(ms: number): void {
    this.follow(0, ms, this.height);
  }

  /** Holds the node at a height: its own, a lower one for a rollback, or an absurd one. */
  freeze(height = this.height): void {
    this.frozenAt = height;
  }

  /** Replaces the newest `depth` blocks, and all later ones. Nodes given one name agree. */
  fork(depth = 1, name = 'fork'): void {
    this.branch = { from: this.height - depth + 1, name };
  }

  /** Shares no block with the others, not even the first. */
  joinOtherNetwork(): void {
    this.branch = { from: 0, name: OTHER_NETWORK };
  }

  get isOnOtherNetwork(): boolean {
    return this.branch?.name === OTHER_NETWORK;
  }

  heal(): void {
    this.lag(0);
    this.branch = undefined;
  }

  idOf(height: number): string {
    const { branch } = this;
    const name = branch && height >= branch.from ? branch.name : this.ledger.branchOf(height);
    return digest(this.name, name, height);
  }

  block(height: number): Block {
    const time = this.ledger.timeOf(height);
    return { id: this.idOf(height), previousId: this.idOf(height - 1), height, time };
  }

  heightOf(id: string): number | undefined {
    const tip = this.height;
    for (let height = tip; height >= Math.max(0, tip - SEARCH_DEPTH); height--) {
      if (this.idOf(height) === id) return height;
    }
    return undefined;
  }

  confirmed(): Transaction[] {
    const top = this.lastSharedHeight();
    return [...this.ledger.transactions.values()].filter(({ height }) => height <= top);
  }

  pending(): Transaction[] {
    const top = this.lastSharedHeight();
    return [...this.ledger.transactions.values()].filter(
      ({ id, height }) => height > top && this.accepted.has(id),
    );
  }

  /** Where this node has a transaction, if it has it at all. */
  placeOf(id: string): 'block' | 'pool' | undefined {
    const transaction = this.ledger.transactions.get(id);
    if (!transaction) return undefined;
    if (transaction.height <= this.lastSharedHeight()) return 'block';
    return this.accepted.has(id) ? 'pool' : undefined;
  }

  private lastSharedHeight(): number {
    return Math.min(this.height, (this.branch?.from ?? Infinity) - 1);
  }

  private follow(blocksBehind: number, delayMs: number, lowest: number): void {
    this.blocksBehind = blocksBehind;
    this.delayMs = delayMs;
    this.lowest = lowest;
    this.frozenAt = undefined;
  }
}
