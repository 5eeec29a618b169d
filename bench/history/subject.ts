import type { Random } from '../../src/random.js';

/** One request by a client. */
export interface Operation {
  readonly name: string;
  readonly ledger: string;
  readonly method?: string;
  readonly path: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
}

/**
 * A simulated node names itself in `x-sim-node`, gives the height that it read at in
 * `x-sim-height`, and sets `x-sim-stray` if that block is not the network's.
 */
export interface ReadOperation extends Operation {
  /** Its answer cannot change, so a lagging node may give it. */
  readonly isFixed?: boolean;
  /** Whether the body of a 200 answer is a real one. */
  readonly succeeded: (body: string) => boolean;
  /** For real nodes, and for answers that the balancer gives itself. */
  readonly heightOf?: (body: string) => number;
  /** On a route that needs agreement, where no altered answer may pass. */
  readonly isAltered?: (body: string) => boolean;
}

export interface WriteOperation extends Operation {
  /** The transaction's id, if the body acknowledges it. Without this, it is not looked for. */
  readonly idOf?: (body: string) => string | undefined;
}

/** What clients ask of one kind of chain. `tag` is unique to the request. */
export interface Workload {
  /** Reads that a cache may answer. */
  readonly cached: readonly ReadOperation[];
  uncached(random: Random, tag: string): ReadOperation;
  write(random: Random, tag: string): WriteOperation | Promise<WriteOperation>;
}

/** What a fault can do to the balancers. */
export interface Stage {
  readonly random: Random;
  /** Resolves once every running balancer shows these nodes as down. */
  readonly seenDown: (nodes: readonly string[]) => Promise<void>;
  /** Makes each balancer's state file unwritable, until it restarts or the fault ends. */
  readonly blockStateFiles: () => void;
  /** Kills every balancer, and starts it again once `meanwhile` is done. */
  readonly killBalancers: (meanwhile?: () => unknown) => Promise<void>;
}

export interface Fault {
  readonly name: string;
  /**
   * A fault of `one` node may coincide with another, and the rest have the fleet to themselves.
   * `one` and `all-but-one` spare the subject's forger, which is the first of `all`.
   */
  readonly strikes: 'none' | 'one' | 'forger' | 'all-but-one' | 'all';
  /** Set when the nodes' other ledgers must go on serving. */
  readonly ledger?: string;
  /** It justifies a fall of the served height. */
  readonly mayFall?: boolean;
  /** It sets the node against the others. In a pool of two, either may rightly win. */
  readonly splits?: boolean;
  start(nodes: readonly string[], stage: Stage): unknown;
}

/** A fleet of simulated or real nodes of one chain: all that the checker knows of that chain. */
export interface Subject {
  /** The pool's config, with `chain` and `nodes`. */
  readonly pool: Record<string, unknown>;
  readonly nodes: readonly string[];
  /** About how often a block comes, in milliseconds. Faults are timed by it. */
  readonly blockTime: number;
  /** One that is listed in `workloads.ts` can also be run inside the balancer's process. */
  readonly workload: Workload;
  readonly faults: readonly Fault[];
  /** The tag of each node-signed write, once for every time that a node applied it. */
  appliedWrites(): readonly string[];
  /** The node that makes the blocks now, if one of them does. */
  forger?(): string;
  /** Whether the final chain holds this transaction. Asked once all faults are over. */
  isInChain(ledger: string, id: string): boolean | Promise<boolean>;
  /** Has nodes drop the transactions that they hold and never pass on, as in time they would. */
  expirePools?(): Promise<void>;
  /** Ends every fault. */
  heal(): Promise<void>;
  stop(): Promise<void>;
}

export function pick<Item>(items: readonly Item[], random: Random): Item {
  return items[Math.floor(random() * items.length)] as Item;
}

export function shuffled<Item>(items: readonly Item[], random: Random): Item[] {
  const keyed = items.map((item) => ({ item, key: random() }));
  return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
}

const SLOW_SHARE = 0.005;
const SLOWEST_MS = 750;

/** Makes a few reads take a simulated node so long that blocks land while they run. */
export function sometimesSlow(read: ReadOperation, random: Random): ReadOperation {
  if (random() >= SLOW_SHARE) return read;
  const headers = { ...read.headers, 'x-sim-work': `${Math.ceil(SLOWEST_MS * random())}` };
  return { ...read, name: `${read.name}, slowly,`, headers };
}
