import { LedgerCopy } from './chain/ledger-copy.js';
import type { Transaction } from './chain/ledger.js';
import type { LedgerName, SimulatedChain } from './chain/simulated-chain.js';

export type AschVersion = '1.3' | '1.4' | '1.5';

/** What is wrong with a node as a whole. Faults of one ledger are set on its `LedgerCopy`. */
export interface Faults {
  booting?: boolean;
  syncing?: boolean;
  sideChain?: 'starting' | 'dead';
  clockOffsetMs?: number;
  /** Answers every upgrade with 404. */
  refuseUpgrades?: boolean;
  /** Added to each answer. State is read after the wait. */
  slowMs?: number;
  /**
   * `html` is a 200 page, `cut-off` half a body, and `hang` silence. `reset` closes the socket
   * before the request is handled, and `drop` after, so that a write is applied.
   */
  answer?: 'html' | 'cut-off' | 'hang' | 'reset' | 'drop';
  /** Limits `slowMs` and `answer` to requests whose `METHOD /url` matches. */
  only?: RegExp;
}

export interface AppliedWrite {
  readonly ledger: LedgerName;
  readonly transaction: Transaction;
}

/** Everything that a simulated node knows, apart from its sockets. */
export class NodeState {
  readonly main: LedgerCopy;
  readonly records: LedgerCopy;
  /** The writes that this node accepted, oldest first. */
  readonly writes: AppliedWrite[] = [];
  faults: Faults = {};
  onWrite: ((write: AppliedWrite) => void) | undefined;

  constructor(
    readonly chain: SimulatedChain,
    readonly version: AschVersion,
  ) {
    this.main = new LedgerCopy('main', chain.main, chain.clock);
    this.records = new LedgerCopy('records', chain.records, chain.clock);
  }

  /** Unix milliseconds by this node's clock. */
  now(): number {
    return this.chain.clock.wall() + (this.faults.clockOffsetMs ?? 0);
  }

  /** The age of the main chain's tip, in slots. */
  slotsBehind(): number {
    const slot = (time: number): number => Math.floor(time / this.chain.options.blockTime);
    return slot(this.now()) - slot(this.chain.main.timeOf(this.main.height));
  }

  /** Puts a transaction in the network's next block. */
  apply(ledger: LedgerName, fields: Omit<Transaction, 'height'>): void {
    const { transactions, height } = this.chain[ledger];
    const transaction = transactions.get(fields.id) ?? { ...fields, height: height + 1 };
    transactions.set(transaction.id, transaction);
    this[ledger].accepted.add(transaction.id);
    this.writes.push({ ledger, transaction });
    this.onWrite?.({ ledger, transaction });
  }

  /** Ends every fault, on both ledgers too. */
  heal(): void {
    this.faults = {};
    this.main.heal();
    this.records.heal();
  }
}
