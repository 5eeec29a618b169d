import { createHash } from 'node:crypto';

/** Pay-to-script-hash of the script `OP_TRUE`, which anyone can spend with no key. */
export const OPEN_SCRIPT = 'a914da1745e9b549bd0bfa1a569971c77eba30cd5a4b87';
const UNLOCK = '020151';
const FEE_PER_OUTPUT = 20_000;

export interface Coin {
  readonly txid: string;
  readonly index: number;
  readonly value: number;
}

export interface Transaction {
  readonly txid: string;
  readonly hex: string;
  readonly coins: Coin[];
}

function littleEndian(value: number, bytes: number): string {
  return Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex')
    .reverse()
    .toString('hex');
}

const sha256 = (data: Buffer): Buffer => createHash('sha256').update(data).digest();

/** A transaction that splits a coin into equal ones, which are as open as it was. */
export function spend(coin: Coin, parts = 1): Transaction {
  const value = Math.floor(coin.value / parts) - FEE_PER_OUTPUT;
  const from = Buffer.from(coin.txid, 'hex').reverse().toString('hex');
  const input = `${from}${littleEndian(coin.index, 4)}${UNLOCK}ffffffff`;
  const count = parts < 0xfd ? littleEndian(parts, 1) : `fd${littleEndian(parts, 2)}`;
  const output = `${littleEndian(value, 8)}17${OPEN_SCRIPT}`;
  const hex = `0200000001${input}${count}${output.repeat(parts)}00000000`;
  const txid = sha256(sha256(Buffer.from(hex, 'hex')))
    .reverse()
    .toString('hex');
  return {
    txid,
    hex,
    coins: Array.from({ length: parts }, (_, index) => ({ txid, index, value })),
  };
}
