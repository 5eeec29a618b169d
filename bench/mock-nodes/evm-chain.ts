// The blocks, receipts and logs of the chain that mock EVM nodes hold.
import { toQuantity } from '../../src/chains/evm/block-ref.js';
import { transactionHash } from '../../src/chains/evm/transaction-hash.js';
import type { LedgerCopy } from '../../src/simulator/chain/ledger-copy.js';

export const EMITTERS = [`0x${'a'.repeat(40)}`, `0x${'b'.repeat(40)}`] as const;
const OWN_TRANSACTION = `0x${'e'.repeat(48)}`;

const UNSIGNED = { type: 0, timestamp: 0, senderId: '', senderPublicKey: '', signature: '' };

/** Every block holds one transaction of its own, which makes each emitter log once. */
export const transactionAt = (height: number): string =>
  OWN_TRANSACTION + height.toString(16).padStart(16, '0');

/** Puts a transaction into the next block, and gives its hash. */
export function send({ ledger }: LedgerCopy, raw: string): string {
  const hash = transactionHash(raw);
  ledger.transactions.add({
    ...UNSIGNED,
    message: '',
    args: [],
    id: hash,
    height: ledger.height + 1,
  });
  return hash;
}

export function heightOfTransaction({ ledger }: LedgerCopy, hash: string): number | undefined {
  const isOwn = hash.startsWith(OWN_TRANSACTION);
  return isOwn
    ? parseInt(hash.slice(OWN_TRANSACTION.length), 16)
    : ledger.transactions.get(hash)?.height;
}

export function blockAt(copy: LedgerCopy, height: number): object {
  const { id, previousId, time } = copy.block(height);
  const clients = copy.ledger.transactions.at(height);
  return {
    number: toQuantity(height),
    hash: `0x${id}`,
    parentHash: `0x${previousId}`,
    timestamp: toQuantity(Math.floor(time / 1000)),
    logsBloom: `0x${'1'.padStart(512, '0')}`,
    transactions: [transactionAt(height), ...clients.map((one) => one.id)],
  };
}

export function placeOf(copy: LedgerCopy, height: number): Record<string, string> {
  return { blockHash: `0x${copy.idOf(height)}`, blockNumber: toQuantity(height) };
}

export function logsAt(copy: LedgerCopy, height: number): { address: string }[] {
  const place = placeOf(copy, height);
  return EMITTERS.map((address, index) => ({
    address,
    topics: [place.blockHash],
    ...place,
    logIndex: toQuantity(index),
    removed: false,
  }));
}

export function receiptAt(copy: LedgerCopy, height: number, hash = transactionAt(height)): object {
  const logs = hash === transactionAt(height) ? logsAt(copy, height) : [];
  return { ...placeOf(copy, height), transactionHash: hash, status: '0x1', logs };
}
