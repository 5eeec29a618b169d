import { NodeNotReady, type Head, type NodeClient, type NodeIdentity } from '../adapter.js';
import { field } from '../answer.js';
import { askNode } from './ask-node.js';
import { quantityOf, toQuantity } from './block-ref.js';
import type { Finality } from './finality.js';

export async function identify(node: NodeClient): Promise<NodeIdentity> {
  const [chainId, version] = await Promise.all([
    askNode(node, 'eth_chainId'),
    askNode(node, 'web3_clientVersion'),
  ]);
  const network = quantityOf(chainId)?.toString();
  if (network === undefined) throw new NodeNotReady('booting', 'gives no chain id');
  return { network, version: typeof version === 'string' ? version.slice(0, 100) : undefined };
}

export async function readHead(node: NodeClient, finality: Finality, known?: Head): Promise<Head> {
  // A block lists its transactions, so it is far larger than its number.
  if (known && quantityOf(await askNode(node, 'eth_blockNumber')) === known.height) return known;
  const [head, syncing] = await Promise.all([
    readBlock(node, 'latest'),
    known ? false : askNode(node, 'eth_syncing'),
  ]);
  if (isSyncing(syncing)) throw new NodeNotReady('syncing', 'says that it is syncing');
  if (!head) throw new NodeNotReady('booting', 'has no latest block yet');

  let report = finality.reports.get(node.name);
  if (report?.headId !== head.id) {
    const [safe, finalized] = await Promise.all([
      readBlock(node, 'safe'),
      readBlock(node, 'finalized'),
    ]);
    report = { headId: head.id, safe: safe?.height, finalized: finalized?.height };
    finality.reports.set(node.name, report);
  }
  return { ...head, finalHeight: report.finalized };
}

export async function readBlockId(node: NodeClient, height: number): Promise<string | undefined> {
  return (await readBlock(node, toQuantity(height)))?.id;
}

async function readBlock(node: NodeClient, block: string): Promise<Head | undefined> {
  return toHead(await askNode(node, 'eth_getBlockByNumber', block, false));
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

/** Some chains always give an object, so only one that shows a distance to go counts. */
function isSyncing(status: unknown): boolean {
  const current = quantityOf(field(status, 'currentBlock')) ?? Infinity;
  return status === true || current < (quantityOf(field(status, 'highestBlock')) ?? 0);
}
