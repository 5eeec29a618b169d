import { NodeNotReady, type Head, type NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { heightOf, idsOf, notReady, saysNotFound, text, toHead } from './answers.js';
import type { AschNetwork } from './network.js';

export interface MainHead extends Head {
  /** The public key of the delegate that forged it. */
  readonly generator: string | undefined;
}

/** Reads a node's main chain, by routes whose cost does not grow with it. */
export class MainBlocks {
  constructor(private readonly network: AschNetwork) {}

  async head(node: NodeClient, known?: Head): Promise<MainHead> {
    let height = known?.height;
    if (height === undefined) {
      const status = jsonOf(await node.get('/api/loader/status/sync'));
      if (field(status, 'syncing') === true) {
        throw new NodeNotReady('syncing', 'says that it is syncing');
      }
      height = heightOf(field(status, 'height'));
    }
    const block = this.network.isLegacy(node) ? await legacyTip(node, height) : await tip(node);
    const head = toHead(block);
    if (!head) throw new NodeNotReady('booting', 'is starting, and has no height yet');
    return { ...head, generator: text(field(block, 'generatorPublicKey')) };
  }

  async blockId(node: NodeClient, height: number): Promise<string | undefined> {
    if (height === 0 && this.network.isLegacy(node)) return undefined;
    return toHead(await blockAt(node, height))?.id;
  }

  async transactionsIn(node: NodeClient, height: number): Promise<string[]> {
    const answer = await node.get(
      this.network.isLegacy(node)
        ? `/api/blocks/full?height=${height}`
        : `/api/v2/blocks/${height}?transactions=1`,
    );
    const block = field(jsonOf(answer), 'block');
    if (toHead(block)?.height !== height) throw notReady(answer);
    return idsOf(field(block, 'transactions'));
  }
}

async function tip(node: NodeClient): Promise<unknown> {
  const answer = await node.get('/api/blocks?limit=1&orderBy=height:desc');
  const block = field(field(jsonOf(answer), 'blocks'), 0);
  if (block === undefined) throw notReady(answer);
  return block;
}

/** 1.3 counts every block to list one. So the likely tip is read, which has one confirmation. */
async function legacyTip(node: NodeClient, guess: number | undefined): Promise<unknown> {
  const block = guess ? await blockAt(node, guess) : undefined;
  if (Number(field(block, 'confirmations')) === 1) return block;
  const answer = await node.get('/api/blocks/getHeight');
  const height = heightOf(field(jsonOf(answer), 'height'));
  if (!height) throw notReady(answer);
  return blockAt(node, height);
}

async function blockAt(node: NodeClient, height: number): Promise<unknown> {
  const answer = await node.get(`/api/blocks/get?height=${height}`);
  const body = jsonOf(answer);
  const block = field(body, 'block');
  if (block === undefined && !saysNotFound(body)) throw notReady(answer);
  return block;
}
