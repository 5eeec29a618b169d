import { randomBytes } from 'node:crypto';
import type { CallKind } from '../../src/chains/call.js';
import type { ReplicaSnapshot } from '../consensus/replica.js';

/** Why a node that had the height was not given a request. */
export type SetAside =
  | 'full'
  | 'resting'
  | 'backup'
  | 'tried'
  | 'not-writer'
  /** It is known to lack the method or the history, or to cap the size. */
  | 'unable'
  /** It is above the served block, and the call cannot be pinned. */
  | 'ahead'
  /** It is kept free of a heavy client's requests. */
  | 'reserved'
  | 'over-budget'
  /** The forecaster foresees a slowdown there. */
  | 'forecast';

/** How things stood when a node was looked for. */
export interface SearchTrace {
  /** The height that a node had to have. */
  readonly needed: number;
  readonly fleet: readonly ReplicaSnapshot[];
  readonly setAside: ReadonlyMap<string, SetAside> | undefined;
}

export interface AttemptTrace extends SearchTrace {
  readonly node: string;
  readonly isHedge: boolean;
  /** An `Outcome`, `too-old`, `ahead`, `repack`, `throttled`, `cancelled`, or a transport failure in plain words. */
  result: string;
  ms: number;
}

/** What happened to one request. It holds no path, header or body. */
export class Trace {
  pool = '';
  ledger = '';
  route = 'unclassified';
  kind: CallKind | 'batch' | undefined;
  client: string | undefined;
  readonly attempts: AttemptTrace[] = [];
  /** Set when it was refused because no node could be tried at all. */
  fruitless: SearchTrace | undefined;
  /** An `Outcome`, a refusal's code, `cancelled` or `cut-off`. Empty while under way. */
  outcome = '';
  source: 'node' | 'cache' | 'merged' | 'balancer' = 'balancer';
  node: string | undefined;
  /** The height that the reply is based on, or -1. */
  height = -1;
  status = 0;
  ms = 0;
  /** The ids of the transactions that a write made. Only their hashes are audited. */
  transactions: readonly string[] | undefined;
  /** The calls of a batch. */
  parts: Trace[] | undefined;
  /** How many calls the batch had that this one came in, or 0. */
  batchSize = 0;
  /** It asked for a block that was not served yet, so any wait was its client's choice. */
  isEarly = false;

  constructor(
    readonly id: string,
    /** Monotonic. */
    readonly startedAt: number,
  ) {}
}

const KEPT = 8192;

/** Hands out request ids, and keeps the latest traces. */
export class Traces {
  private readonly prefix = `${randomBytes(6).toString('hex')}-`;
  private readonly ring = new Array<Trace | undefined>(KEPT);
  private count = 0;

  start(now: number): Trace {
    const number = this.count++;
    return (this.ring[number % KEPT] = new Trace(this.prefix + number.toString(36), now));
  }

  find(id: string): Trace | undefined {
    const trace = this.ring[parseInt(id.slice(this.prefix.length), 36) % KEPT];
    return trace?.id === id ? trace : undefined;
  }
}
