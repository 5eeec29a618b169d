import type { Report } from '../harness/report.js';
import type { Trace } from './traces.js';

export interface Settings {
  /** Short runs that show whether things work, and whose figures are not to be quoted. */
  readonly quick: boolean;
  readonly seed: number;
  /** A folder of public data sets. */
  readonly data?: string;
  readonly traces?: readonly Trace[];
}

export type Benchmark = (settings: Settings) => Promise<Report>;
