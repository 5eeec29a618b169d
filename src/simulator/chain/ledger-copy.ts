import type { Clock } from '../../clock.js';
import { digest } from './digest.js';
import type { Ledger } from './ledger.js';
import type { Submitted, Transaction } from './transaction-index.js';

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
  /** Ids of the transactions in this node's pool that a forger has too. */
  readonly accepted = new Set<string>();
  /** What this node accepted and passed on to no forger. It stays here until a restart. */
  readonly swallowed = new Map<string, Submitted>();
  /** How long a block takes to arrive when nothing is wrong. */
  pollDelayMs = 0;
  /** When the node that it gets blocks from stopped answering, in Unix milliseconds. */
  cutOffAt = Infinity;
  private blocksBehind = 0;
  private delayMs = 0;
  private lowest = 0;
  private frozenAt: number | undefined;
  private branch: { from: number; name: string } | undefined;
  private invented = 0;

  constructor(
    readonly name: string,
    readonly ledger: Ledger,
    private readonly clock: Clock,
  ) {}

  get height(): number {
    if (this.frozenAt !== undefined) return this.frozenAt;
    const tip = this.ledger.height;
    if (this.invented > 0) return tip + this.invented;
    let height = tip - this.blocksBehind;
    const delayMs = this.delayMs + this.pollDelayMs;
    if (delayMs > 0) {
      const seenUpTo = Math.min(this.clock.wall(), this.cutOffAt) - delayMs;
      while (height > 1 && this.ledger.madeAt(height) > seenUpTo) height--;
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

  /** Keeps this many blocks of its own on top of the true tip, as that moves. */
  invent(blocks: number): void {
    this.invented = blocks;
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
    this.invented = 0;
  }

  idOf(height: number): string {
    const { branch } = this;
    if (this.invented > 0 && height > this.ledger.height) {
      return digest(this.name, 'invented', this.ledger.height, height);
    }
    const name = branch && height >= branch.from ? branch.name : this.ledger.branchOf(height);
    return digest(this.name, name, height);
  }

  /** Whether its block at this height is one that the network does not have. */
  isStray(height: number): boolean {
    return height > this.ledger.height || height >= (this.branch?.from ?? Infinity);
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

  /** Those of the ledger's transactions that are in this node's blocks. */
  confirmed(among: readonly Transaction[] = this.ledger.transactions.all()): Transaction[] {
    const top = this.lastSharedHeight();
    return among.filter(({ height }) => height <= top);
  }

  confirmedAt(height: number): Transaction[] {
    return this.confirmed(this.ledger.transactions.at(height));
  }

  confirmedNaming(argument: string): Transaction[] {
    return this.confirmed(this.ledger.transactions.naming(argument));
  }

  findConfirmed(id: string): Transaction | undefined {
    const transaction = this.ledger.transactions.get(id);
    return transaction && this.confirmed([transaction])[0];
  }

  pending(): Submitted[] {
    const due = [...this.accepted].flatMap((id) => this.findPending(id) ?? []);
    return [...new Set([...due, ...this.swallowed.values()])];
  }

  findPending(id: string): Submitted | undefined {
    const isDue = this.accepted.has(id) && !this.findConfirmed(id);
    return this.swallowed.get(id) ?? (isDue ? this.ledger.transactions.get(id) : undefined);
  }

  /** Where this node has a transaction, if it has it at all. */
  placeOf(id: string): 'block' | 'pool' | undefined {
    if (this.findConfirmed(id)) return 'block';
    return this.findPending(id) ? 'pool' : undefined;
  }

  /** A pool is held in memory only. */
  losePool(): void {
    this.accepted.clear();
    this.swallowed.clear();
  }

  private lastSharedHeight(): number {
    const height = this.invented > 0 ? this.ledger.height : this.height;
    return Math.min(height, (this.branch?.from ?? Infinity) - 1);
  }

  private follow(blocksBehind: number, delayMs: number, lowest: number): void {
    this.blocksBehind = blocksBehind;
    this.delayMs = delayMs;
    this.lowest = lowest;
    this.frozenAt = undefined;
  }
}
