import { systemClock, type Clock } from '../../clock.js';
import { Ledger, type LedgerOptions } from './ledger.js';

export type LedgerName = 'main' | 'records';

export interface ChainOptions extends LedgerOptions {
  /** The side chain's height at `startedAt`. */
  readonly recordsHeight: number;
}

/** A main chain and its medical-records side chain, shared by any number of simulated nodes. */
export class SimulatedChain {
  /** Complete, so that another process can build the same chain from them. */
  readonly options: ChainOptions;
  readonly main: Ledger;
  readonly records: Ledger;

  constructor(
    options: Partial<ChainOptions> = {},
    readonly clock: Clock = systemClock,
  ) {
    this.options = {
      blockTime: 10_000,
      forging: 'slots',
      height: 100,
      recordsHeight: 60,
      startedAt: clock.wall(),
      ...options,
    };
    this.main = new Ledger(this.options, clock);
    this.records = new Ledger({ ...this.options, height: this.options.recordsHeight }, clock);
  }

  /** Adds blocks to both ledgers. */
  forge(count = 1): void {
    this.main.forge(count);
    this.records.forge(count);
  }
}
