import type { Call } from '../call.js';
import type { Route } from './routes.js';

export interface AschCall extends Call {
  /** Absent for routes that Asch itself does not define. */
  builtIn?: Route;
  /** A `/peer` submission that travels as a batch of one, whose answer must be reworded. */
  sentAsBatch?: boolean;
  /** 1.5 only checks such a transaction, so there is nothing to follow into a block. */
  isDryRun?: boolean;
  /** The ids that a node gave to the transactions of a batch, in order. A client may omit them. */
  batchIds?: readonly string[];
}
