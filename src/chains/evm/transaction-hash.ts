import { keccak_256 } from '@noble/hashes/sha3';

const BLOB_TYPE = 3;
const SHORT_LIST = 0xc0;
const LONG_LIST = 0xf7;

/** The hash of a signed transaction, given in hex. Some nodes take it without its `0x`. */
export function transactionHash(raw: string): string {
  const bytes = withoutBlobs(Buffer.from(raw.replace(/^0x/i, ''), 'hex'));
  return `0x${Buffer.from(keccak_256(bytes)).toString('hex')}`;
}

/** EIP-4844 sends a transaction as the first item of a list with its blobs, and hashes it alone. */
function withoutBlobs(bytes: Buffer): Buffer {
  const wrapper = bytes[0] === BLOB_TYPE ? listAt(bytes, 1) : undefined;
  const inner = wrapper && listAt(bytes, wrapper.start);
  if (!inner) return bytes;
  return Buffer.concat([bytes.subarray(0, 1), bytes.subarray(wrapper.start, inner.end)]);
}

/** Where the items of the RLP list at `offset` lie, if there is a list. */
function listAt(bytes: Buffer, offset: number): { start: number; end: number } | undefined {
  const prefix = bytes[offset] ?? 0;
  if (prefix < SHORT_LIST) return undefined;
  if (prefix <= LONG_LIST) return { start: offset + 1, end: offset + 1 + prefix - SHORT_LIST };
  const start = offset + 1 + prefix - LONG_LIST;
  const length = bytes.subarray(offset + 1, start).reduce((sum, byte) => sum * 256 + byte, 0);
  return { start, end: start + length };
}
