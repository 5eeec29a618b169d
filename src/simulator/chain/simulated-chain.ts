import { systemClock, type Clock } from '../../clock.js';
import { Forging, type LedgerName, type Member } from './forging.js';
import { Ledger, type LedgerOptions } from './ledger.js';

export type { LedgerName };

export interface ChainOptions extends LedgerOptions {
  /** The side chain's height at `startedAt`. */
  readonly recordsHeight: number;
  /**
   * Blocks reach every node at once, and go on coming while the forger is down. This is always so
   * with manual forging. Otherwise followers poll for side blocks, as real ones do.
   */
  readonly steady: boolean;
}

/** A main chain and its medical-records side chain, shared by any number of simulated nodes. */
export class SimulatedChain {
  /** Complete, so that another process can build the same chain from them. */
  readonly options: ChainOptions;
  readonly main: Ledger;
  readonly records: Ledger;
  readonly forging: Record<LedgerName, Forging>;

  constructor(
    options: Partial<ChainOptions> = {},
    readonly clock: Clock = systemClock,
  ) {
    this.options = {
      blockTime: 10_000,
      forging: 'slots',
      height: 100,
      recordsHeight: 60,
      steady: false,
      startedAt: clock.wall(),
      ...options,
    };
    this.main = new Ledger(this.options, clock);
    this.records = new Ledger({ ...this.options, height: this.options.recordsHeight }, clock);
    const isSteady = this.options.steady || this.options.forging === 'manual';
    const { blockTime } = this.options;
    this.forging = {
      main: new Forging(this.main, { name: 'main', isSteady, blockTime }, clock),
      records: new Forging(this.records, { name: 'records', isSteady, blockTime }, clock),
    };
  }

  /** Moves the delegates' keys to this node. Blocks that it lacks are lost. */
  promote(node: Member, ledgers: readonly LedgerName[] = ['main', 'records']): void {
    for (const ledger of ledgers) this.forging[ledger].promote(node);
  }

  /** Adds blocks to both ledgers. */
  forge(count = 1): void {
    this.main.forge(count);
    this.records.forge(count);
  }
}
