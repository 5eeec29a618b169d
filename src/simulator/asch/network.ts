import { digest } from '../chain/digest.js';
import type { NodeState } from '../node-state.js';
import type { Fields } from './route.js';

export const MAGIC = '594fe0f3';
const MAINNET_MAGIC = '5f5b3cf5';
export const FEE = 10_000_000;
export const REWARD = 350_000_000;
export const SIDE_CHAIN_NAME = 'records';
/** The id of the transaction that registered the side chain. */
export const SIDE_CHAIN_ID = digest('register', SIDE_CHAIN_NAME);
export const DELEGATE_KEY = digest('delegate');

const EPOCH_MS = 1_467_057_600_000;
const RELEASES = { '1.3': '1.3.6', '1.4': '1.4.7', '1.5': '1.5.6' };

/** Seconds since Asch's epoch. A fraction appears only with block times under a second. */
export function aschTime(unixMs: number): number {
  return (unixMs - EPOCH_MS) / 1000;
}

export function magicOf(node: NodeState): string {
  return node.magic ?? (node.main.isOnOtherNetwork ? MAINNET_MAGIC : MAGIC);
}

export function firstHeight(node: NodeState): number {
  return node.version === '1.3' ? 1 : 0;
}

export function release(node: NodeState): { version: string; build: string; net: string } {
  const net = node.main.isOnOtherNetwork ? 'mainnet' : 'localnet';
  return { version: RELEASES[node.version], build: 'simulated', net };
}

export function keysOf(secret: string): { publicKey: string; address: string } {
  const publicKey = digest('key', secret);
  return { publicKey, address: addressOf(publicKey) };
}

export function addressOf(publicKey: string): string {
  return `A${digest('address', publicKey).slice(0, 33)}`;
}

/** The value of the `node-status` header. */
export function nodeStatus(node: NodeState): Fields {
  const version = node.version === '1.3' ? undefined : release(node);
  if (node.faults.booting) return { blockTime: node.now(), blocksBehind: 0, version };
  const blockHeight = node.main.height;
  const blockTime = node.chain.main.timeOf(blockHeight);
  return { blockHeight, blockTime, blocksBehind: node.slotsBehind(), version };
}
