import type { Contention } from '../../src/health/module.js';

/** Used fractions of what the node may have, since the last reading. */
export interface Reading {
  readonly cpu: number;
  readonly memory: number;
  readonly cores: number;
  readonly contention: Contention;
}

/**
 * Measures one thing that can limit a node. The first reading only starts the count. A meter
 * throws while there is nothing to measure, and gives undefined when it must start counting anew.
 */
export interface Meter {
  read(): Promise<Reading | undefined>;
}
