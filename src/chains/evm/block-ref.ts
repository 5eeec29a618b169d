import { pick, stringOf } from '../jsonrpc/json-text.js';

export type FinalityTag = 'safe' | 'finalized';

/** The block that a parameter names. `other` is left for the node to understand or reject. */
export type BlockRef = number | FinalityTag | 'earliest' | 'latest' | 'pending' | 'hash' | 'other';

const TAGS = ['latest', 'pending', 'safe', 'finalized', 'earliest'] as const;
const QUANTITY = /^0x[\da-f]{1,32}$/i;
const HASH = /^0x[\da-f]{64}$/i;

export function quantityOf(value: unknown): number | undefined {
  if (typeof value !== 'string' || !QUANTITY.test(value)) return undefined;
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

export const isHash = (value: unknown): value is string =>
  typeof value === 'string' && HASH.test(value);

export const toQuantity = (height: number): string => `0x${height.toString(16)}`;

/** The JSON text of a block number. */
export const heightText = (height: number): string => `"${toQuantity(height)}"`;

/** Undefined for an EIP-1898 object that nodes could read in different ways. */
export function blockRefOf(text: string | undefined): BlockRef | undefined {
  if (text === undefined || text === 'null') return 'latest';
  if (text.startsWith('{')) {
    const picked = pick(text, ['blockNumber', 'blockHash']);
    if (!picked) return undefined;
    const [number, hash] = picked;
    if (hash !== undefined)
      return number === undefined && isHash(stringOf(hash)) ? 'hash' : 'other';
    return number?.startsWith('"') ? blockRefOf(number) : 'other';
  }
  const value = stringOf(text);
  return (
    TAGS.find((tag) => tag === value) ?? quantityOf(value) ?? (isHash(value) ? 'hash' : 'other')
  );
}
