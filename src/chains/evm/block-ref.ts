import { stringOf } from './json-text.js';
import { pick } from './rpc-request.js';

export type FinalityTag = 'safe' | 'finalized';

/** The block that a parameter names. `other` is left for the node to understand or reject. */
export type BlockRef = number | FinalityTag | 'latest' | 'pending' | 'hash' | 'other';

const TAGS = new Map<string, BlockRef>([
  ['earliest', 0],
  ['latest', 'latest'],
  ['pending', 'pending'],
  ['safe', 'safe'],
  ['finalized', 'finalized'],
]);
const QUANTITY = /^0x[\da-f]{1,32}$/i;
const HASH = /^0x[\da-f]{64}$/i;

export function quantityOf(value: unknown): number | undefined {
  if (typeof value !== 'string' || !QUANTITY.test(value)) return undefined;
  return Math.min(Number(value), Number.MAX_SAFE_INTEGER);
}

export const toQuantity = (height: number): string => `0x${height.toString(16)}`;

/** Undefined for an EIP-1898 object that nodes could read in different ways. */
export function blockRefOf(text: string | undefined): BlockRef | undefined {
  if (text === undefined || text === 'null') return 'latest';
  if (text.startsWith('{')) {
    const picked = pick(text, ['blockNumber', 'blockHash']);
    if (!picked) return undefined;
    const [number, hash] = picked;
    if (hash !== undefined) return number === undefined ? 'hash' : 'other';
    return number?.startsWith('"') ? blockRefOf(number) : 'other';
  }
  const value = stringOf(text) ?? '';
  return TAGS.get(value) ?? quantityOf(value) ?? (HASH.test(value) ? 'hash' : 'other');
}
