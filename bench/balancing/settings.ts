import type { Report } from '../harness/report.js';

export interface Settings {
  /** Short runs that show whether things work, and whose figures are not to be quoted. */
  readonly quick: boolean;
  readonly seed: number;
  /** A folder of `timestamp,cpu` files with one row a second. */
  readonly traces?: string;
}

export type Benchmark = (settings: Settings) => Promise<Report>;
