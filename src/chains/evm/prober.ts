import {
  NodeNotReady,
  type Head,
  type NodeClient,
  type NodeIdentity,
  type WriteLookup,
} from '../adapter.js';
import { field } from '../answer.js';
import { askNode, callNode } from '../jsonrpc/ask-node.js';
import { stringOf, valueOf } from '../jsonrpc/json-text.js';
import type { RpcReply } from '../jsonrpc/reply.js';
import { quantityOf, toQuantity } from './block-ref.js';
import { causeOf } from './errors.js';

/** An address with no code, so that it has no logs and asking about it costs a node little. */
export const NOBODY = `0x${'0'.repeat(36)}dead`;

/** For a method that a pool can do without. A gateway may turn it away with no JSON-RPC reply. */
export async function callOptional(
  node: NodeClient,
  method: string,
  ...params: unknown[]
): Promise<RpcReply | undefined> {
  try {
    return await callNode(node, method, ...params);
  } catch (error) {
    if (error instanceof NodeNotReady) return undefined;
    throw error;
  }
}

export async function identify(node: NodeClient): Promise<NodeIdentity> {
  const [chainId, client] = await Promise.all([
    askNode(node, 'eth_chainId'),
    callOptional(node, 'web3_clientVersion'),
  ]);
  const network = quantityOf(chainId)?.toString();
  if (network === undefined) throw new NodeNotReady('booting', 'gives no chain id');
  return { network, version: stringOf(client?.result)?.slice(0, 100) };
}

export async function readHead(node: NodeClient, known?: Head): Promise<Head> {
  const [head, syncing] = await Promise.all([
    readBlock(node, 'latest'),
    known ? undefined : callOptional(node, 'eth_syncing'),
  ]);
  if (isSyncing(valueOf(syncing?.result))) {
    throw new NodeNotReady('syncing', 'says that it is syncing');
  }
  if (!head) throw new NodeNotReady('booting', 'has no latest block yet');
  if (known?.id === head.id) return known;
  if (known && head.height >= known.height) {
    return { ...head, safeHeight: known.safeHeight, finalHeight: known.finalHeight };
  }
  // These move on an idle rollup too, whose head does not. A chain without them gives an error.
  const [safe, finalized] = await Promise.all(
    ['safe', 'finalized'].map(async (tag) =>
      toHead(await askNode(node, 'eth_getBlockByNumber', tag, false)),
    ),
  );
  return { ...head, safeHeight: safe?.height, finalHeight: finalized?.height };
}

/** The result, or undefined when the node does not have it. Any other error rejects. */
async function lookUp(node: NodeClient, method: string, ...params: unknown[]): Promise<unknown> {
  const { result, error } = await callNode(node, method, ...params);
  if (!error) return valueOf(result) ?? undefined;
  if (['pruned', 'no-block', 'no-transaction'].includes(causeOf(error))) return undefined;
  throw new NodeNotReady('down', `answers ${method} with error ${error.code}`);
}

export async function readBlock(
  node: NodeClient,
  at: number | 'latest',
): Promise<Head | undefined> {
  const block = at === 'latest' ? at : toQuantity(at);
  return toHead(await lookUp(node, 'eth_getBlockByNumber', block, false));
}

export function toHead(block: unknown): Head | undefined {
  const height = quantityOf(field(block, 'number'));
  const [id, parentId] = [field(block, 'hash'), field(block, 'parentHash')];
  if (height === undefined || typeof id !== 'string') return undefined;
  const seconds = quantityOf(field(block, 'timestamp'));
  return {
    height,
    id,
    parentId: typeof parentId === 'string' ? parentId : undefined,
    time: seconds ? seconds * 1000 : undefined,
  };
}

/** The hashes of a block's transactions, or undefined if it is no block. */
export function transactionsOf(block: unknown): string[] | undefined {
  const hashes = field(block, 'transactions');
  return Array.isArray(hashes) ? hashes.map((hash) => String(hash).toLowerCase()) : undefined;
}

/** A bloom filter is all zeros for no logs, and all ones on chains that keep none. */
export function showsLogs(block: unknown): boolean {
  const bloom = field(block, 'logsBloom');
  return typeof bloom === 'string' && !/^0x(0*|f*)$/.test(bloom);
}

/** Some chains always give an object, so only one that shows a distance to go counts. */
function isSyncing(status: unknown): boolean {
  const current = quantityOf(field(status, 'currentBlock')) ?? Infinity;
  return status === true || current < (quantityOf(field(status, 'highestBlock')) ?? 0);
}

export const writeLookup: WriteLookup = {
  async find(node, _, hash) {
    const transaction = await lookUp(node, 'eth_getTransactionByHash', hash);
    return transaction ? (quantityOf(field(transaction, 'blockNumber')) ?? 'pending') : undefined;
  },

  async transactionsIn(node, _, height) {
    const block = await lookUp(node, 'eth_getBlockByNumber', toQuantity(height), false);
    const hashes = transactionsOf(block);
    if (!hashes) throw new Error(`${node.name} has no block ${height}`);
    return hashes;
  },
};
