import type { Random } from '../../src/random.js';

/** One request by a client. Nodes name their height in `x-sim-height`, and themselves in `x-sim-node`. */
export interface Operation {
  readonly name: string;
  /** `fixed` is a read whose answer cannot change, and which a lagging node may therefore give. */
  readonly kind: 'current' | 'fixed' | 'write';
  readonly ledger: string;
  readonly isCacheable?: boolean;
  readonly method?: string;
  readonly path: string;
  readonly headers?: Record<string, string>;
  readonly body?: string;
  /** Whether the body of a 200 answer is a real one. */
  readonly succeeded: (body: string) => boolean;
}

export interface Stage {
  readonly random: Random;
  /** Resolves once every running balancer shows these nodes as down. */
  readonly seenDown: (nodes: readonly string[]) => Promise<void>;
}

export interface Fault {
  readonly name: string;
  /** A fault of one node may coincide with another. The rest have the fleet to themselves. */
  readonly strikes: 'none' | 'one' | 'all-but-one' | 'all';
  /** Set when the nodes' other ledgers must go on serving. */
  readonly ledger?: string;
  /** It justifies a fall of the served height. */
  readonly mayFall?: boolean;
  start(nodes: readonly string[], stage: Stage): unknown;
}

/** A fleet of simulated nodes of one chain: all that the checker knows of that chain. */
export interface Subject {
  /** The pool's config, with `chain`, `blockTime` and `nodes`. */
  readonly pool: Record<string, unknown>;
  readonly nodes: readonly string[];
  readonly blockTime: number;
  readonly faults: readonly Fault[];
  /** The tag of each node-signed write, once for every time that a node applied it. */
  readonly appliedWrites: readonly string[];
  /** `tag` is unique to the operation. */
  nextOperation(random: Random, tag: string): Operation;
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
