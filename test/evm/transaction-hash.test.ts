import { keccak256, serializeTransaction } from 'viem';
import { expect, test } from 'vitest';
import { transactionHash } from '../../src/chains/evm/transaction-hash.js';

test('a blob transaction is hashed without its blobs', () => {
  const word = `0x01${'1'.repeat(62)}` as const;
  const signature = { r: word, s: word, yParity: 0 };
  const to = `0x${'2'.repeat(40)}` as const;
  const fields = { type: 'eip4844', chainId: 1, to, blobVersionedHashes: [word] } as const;
  const sidecars = [{ blob: `0x${'00'.repeat(131_072)}` as const, commitment: word, proof: word }];
  const bare = serializeTransaction({ ...fields, sidecars: false }, signature);
  const wrapped = serializeTransaction({ ...fields, sidecars }, signature);
  expect(wrapped.length).toBeGreaterThan(262_144);
  expect([transactionHash(wrapped), transactionHash(bare)]).toEqual(Array(2).fill(keccak256(bare)));
});
