import type { Head, NodeIdentity, WriteRole } from '../../src/chains/adapter.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';

export interface NodeFacts {
  readonly config: NodeConfig;
  identity?: NodeIdentity;
  /** Why it has no part in the pool. Completes a sentence that starts with its name. */
  failure?: string;
  isOnOtherNetwork?: boolean;
  /** An earlier node with the same URL. */
  twinOf?: string;
  /** How far its clock is ahead of ours at the least, in milliseconds. Negative when behind. */
  clockOffset: number;
}

/** What was seen of one node's copy of one ledger. */
export interface CopyFacts {
  readonly node: string;
  first?: Head;
  last?: Head;
  /** Set when its latest probe failed. Completes a sentence that starts with the node's name. */
  failure?: { readonly reason: string; readonly passesByItself: boolean };
  role?: WriteRole;
  /** A height at which its block differs from the one that the others follow. */
  forkedAt?: number;
  /** Transactions that stayed in its pool throughout, and that no forger has. */
  stranded: readonly string[];
}

export interface LedgerFacts {
  readonly name: string;
  readonly copies: readonly CopyFacts[];
}

/** All that `doctor` saw of one pool. */
export interface Examination {
  readonly nodes: readonly NodeFacts[];
  readonly ledgers: readonly LedgerFacts[];
  /** Whether its adapter can look a write up. */
  readonly followsWrites: boolean;
  /** Milliseconds. */
  readonly watched: number;
  /** Unix milliseconds. */
  readonly endedAt: number;
}

export type LiveCopy = CopyFacts & { first: Head; last: Head };

/** A tip that is this many block times old shows a halt with no further watching. */
const HALTED_AT_AGE = 10;

/** The name of an earlier node of the list that has the same URL. */
export function twinOfNode(node: NodeConfig, nodes: readonly NodeConfig[]): string | undefined {
  const first = nodes.find(({ url }) => new URL(url).href === new URL(node.url).href);
  return first === node ? undefined : first?.name;
}

export function liveCopies({ copies }: LedgerFacts): LiveCopy[] {
  return copies.filter((copy): copy is LiveCopy => !copy.failure && copy.last !== undefined);
}

export function forgersOf(ledger: LedgerFacts): LiveCopy[] {
  return liveCopies(ledger).filter(({ role }) => role === 'forger');
}

/** The highest block of the agreeing nodes, when the watch began or at its end. */
export function topHeight(ledger: LedgerFacts, when: 'first' | 'last'): number {
  const agreeing = liveCopies(ledger).filter(({ forkedAt }) => forkedAt === undefined);
  return Math.max(-1, ...agreeing.map((copy) => copy[when].height));
}

export function hasGrown(ledger: LedgerFacts): boolean {
  return topHeight(ledger, 'last') > topHeight(ledger, 'first');
}

export function isLongHalted(ledger: LedgerFacts, blockTime: number, now: number): boolean {
  const newest = Math.max(...liveCopies(ledger).map(({ last }) => last.time ?? now));
  return !hasGrown(ledger) && now - newest > HALTED_AT_AGE * blockTime;
}
