import { LedgerCopy } from './chain/ledger-copy.js';
import type { LedgerName, SimulatedChain } from './chain/simulated-chain.js';
import type { Submitted, Transaction } from './chain/transaction-index.js';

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
  /** Every read that a client can make fails on the database. Probes of the tip still pass. */
  storageError?: boolean;
  /** Whether to change what this patient's record says. Block ids stay right. */
  alters?: (patient: string) => boolean;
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
  /** One entry for each time that a request made it ban the peers at the caller's address. */
  readonly bans: string[] = [];
  /** The `port` of each caller that it took for a peer. */
  readonly addedPeers: string[] = [];
  /** Other side chains that it lists as installed. Each answers as `records` does. */
  readonly otherSideChains: string[] = [];
  /** Set to run a network whose operator has changed the shipped one. */
  magic: string | undefined;
  /** Table rows that its queries have counted or skipped. */
  rowsScanned = 0;
  onWrite: ((write: AppliedWrite) => void) | undefined;
  private currentFaults: Faults = {};
  private isStopped = false;
  private hasChildCrashed = false;

  constructor(
    readonly chain: SimulatedChain,
    readonly version: AschVersion,
    forges?: boolean,
  ) {
    this.main = new LedgerCopy('main', chain.main, chain.clock);
    this.records = new LedgerCopy('records', chain.records, chain.clock);
    for (const forging of Object.values(chain.forging)) forging.join(this, forges);
  }

  get faults(): Faults {
    return this.currentFaults;
  }

  set faults(faults: Faults) {
    this.currentFaults = faults;
    this.updateForging();
  }

  get pollsSideChain(): boolean {
    return this.version !== '1.3';
  }

  /** A follower's child process crashes when its poll finds the forger's dead or starting. */
  get sideChainFault(): Faults['sideChain'] {
    const { forger, downSince = Infinity } = this.chain.forging.records;
    const { pollDelayMs } = this.records;
    const hasPolled = pollDelayMs > 0 && this.chain.clock.wall() >= downSince + pollDelayMs;
    // A refused connection is harmless.
    if (hasPolled && forger?.isRunning('main')) this.hasChildCrashed = true;
    return this.hasChildCrashed ? 'dead' : this.faults.sideChain;
  }

  isRunning(ledger: LedgerName): boolean {
    if (this.isStopped || this.faults.booting) return false;
    return ledger === 'main' || !(this.hasChildCrashed || this.faults.sideChain);
  }

  forges(ledger: LedgerName): boolean {
    return this.chain.forging[ledger].forger === this;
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

  /**
   * Takes a transaction. It is in the next block if it reaches the forger. A follower passes it on
   * once, and only if `isBroadcast`, so otherwise it stays in that follower's pool.
   */
  apply(ledger: LedgerName, fields: Submitted, isBroadcast = true): void {
    const { transactions, height } = this.chain[ledger];
    const { forger, downSince } = this.chain.forging[ledger];
    const transaction = transactions.get(fields.id) ?? { ...fields, height: height + 1 };
    if (forger === this || (isBroadcast && downSince === undefined)) {
      transactions.add(transaction);
      this[ledger].accepted.add(transaction.id);
      forger?.[ledger].accepted.add(transaction.id);
      this.onWrite?.({ ledger, transaction });
    } else {
      this[ledger].swallowed.set(transaction.id, fields);
    }
    this.writes.push({ ledger, transaction });
  }

  /** Ends every fault, on both ledgers too. */
  heal(): void {
    this.hasChildCrashed = false;
    this.faults = {};
    this.main.heal();
    this.records.heal();
  }

  protected setStopped(isStopped: boolean): void {
    this.isStopped = isStopped;
    this.hasChildCrashed = false;
    this.main.losePool();
    this.records.losePool();
    this.updateForging();
  }

  private updateForging(): void {
    for (const forging of Object.values(this.chain.forging)) forging.update();
  }
}
