import type { LRUCache } from 'lru-cache';
import type { RpcCall } from '../jsonrpc/index.js';
import type { Mempool } from '../mempool.js';

export interface BitcoinCall extends RpcCall {
  /** The hash in the request fixes every byte of the result, on any branch and for ever. */
  isImmutable?: boolean;
}

/** What recent answers have taught. These only pick the first node to ask. */
export interface Hints {
  /** The heights of block hashes, which tell whether a pruned node still has the block. */
  readonly heights: LRUCache<string, number>;
  readonly mempool: Mempool;
}

/** A call's leading parameters, by name. */
export type Params = Partial<Record<string, unknown>>;

export const isHash = (value: unknown): value is string =>
  typeof value === 'string' && /^[\da-f]{64}$/i.test(value);

export const isHeight = (value: unknown): value is number =>
  Number.isSafeInteger(value) && (value as number) >= 0;

/** The error codes of Bitcoin Core's `rpc/protocol.h` that matter here. */
export const errors = {
  notFound: -5,
  invalidParameter: -8,
  notConnected: -9,
  inInitialDownload: -10,
  walletNotSpecified: -19,
  verifyFailed: -25,
  verifyRejected: -26,
  warmingUp: -28,
} as const;
