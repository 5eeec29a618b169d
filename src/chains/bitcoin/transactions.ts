import { LRUCache } from 'lru-cache';
import { NodeNotReady, type NodeClient, type WriteLookup } from '../adapter.js';
import { field } from '../answer.js';
import { isHash, isHeight } from './bitcoin-call.js';
import { ask, blockId } from './prober.js';

interface Block {
  readonly height: number;
  readonly parentId: unknown;
  /** The ids of its transactions, end to end. */
  readonly ids: Buffer;
}

/** The balancer watches a confirmed write until a few blocks after it is final. */
const MARGIN_BLOCKS = 10;

/** Finds transactions on any node. Most have no index, so recent blocks are read, each once. */
export class Transactions implements WriteLookup {
  readonly isShallow = true;
  private readonly depth: number;
  private readonly blocks: LRUCache<string, Block>;

  constructor(finalityDepth: number) {
    this.depth = finalityDepth + MARGIN_BLOCKS;
    this.blocks = new LRUCache({ max: 2 * this.depth });
  }

  async find(node: NodeClient, _: string, id: string): Promise<number | 'pending' | undefined> {
    // The mempool comes first, so that a transaction that is mined meanwhile is not missed.
    if ((await ask(node, 'getmempoolentry', id)) !== undefined) return 'pending';
    return (await byIndex(node, id)) ?? this.inRecentBlocks(node, Buffer.from(id, 'hex'));
  }

  async transactionsIn(node: NodeClient, _: string, height: number): Promise<string[]> {
    const { ids } = await this.block(node, await blockId(node, height));
    return ids.toString('hex').match(/.{64}/g) ?? [];
  }

  private async inRecentBlocks(node: NodeClient, id: Buffer): Promise<number | undefined> {
    let hash = await ask(node, 'getbestblockhash');
    for (let read = 0; read < this.depth && hash !== undefined; read++) {
      const { height, parentId, ids } = await this.block(node, hash);
      if (ids.includes(id)) return height;
      hash = parentId;
    }
    return undefined;
  }

  private async block(node: NodeClient, hash: unknown): Promise<Block> {
    if (!isHash(hash)) throw new NodeNotReady('down', 'gives no hash for a recent block');
    const known = this.blocks.get(hash);
    if (known) return known;
    const found = await ask(node, 'getblock', hash);
    const [height, ids] = [field(found, 'height'), field(found, 'tx')];
    if (!isHeight(height) || !Array.isArray(ids)) {
      throw new NodeNotReady('down', 'does not give a recent block');
    }
    const parentId = field(found, 'previousblockhash');
    const block = { height, parentId, ids: Buffer.from(ids.join(''), 'hex') };
    this.blocks.set(hash, block);
    return block;
  }
}

async function byIndex(node: NodeClient, id: string): Promise<number | undefined> {
  const block = field(await ask(node, 'getrawtransaction', id, 1), 'blockhash');
  const header = isHash(block) ? await ask(node, 'getblockheader', block) : undefined;
  const height = field(header, 'height');
  return isHeight(height) && Number(field(header, 'confirmations')) > 0 ? height : undefined;
}
