import { NodeNotReady, type Head, type NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { heightOf, idsOf, notReady, toHead } from './answers.js';
import type { AschNetwork } from './network.js';

/** The most that `/blocks/after` returns. */
const PAGE = 200;
/** A tip with more transactions than this is not downloaded again with every probe. */
const MANY_TRANSACTIONS = 20;
const REMEMBERED_TIPS = 256;

/**
 * Reads one side chain on any node. `/blocks` counts and skips every row, so it is never used.
 * `/blocks/after` and `/blocks/common` go by the index on height.
 */
export class SideBlocks {
  /** Recent tips of any node, by id, oldest first. */
  private readonly tips = new Map<string, { height: number; isLarge: boolean }>();

  constructor(
    private readonly ledger: string,
    private readonly network: AschNetwork,
  ) {}

  /** Reading from the known tip onwards shows a new, replaced or lost tip in one request. */
  async head(node: NodeClient, known?: Head): Promise<Head> {
    if (known) {
      if (this.tips.get(known.id)?.isLarge && (await this.isStillTip(node, known))) return known;
      const blocks = await this.blocksFrom(node, known.height);
      const head = blocks.length < PAGE ? this.remember(blocks.at(-1)) : undefined;
      if (head) return head;
    }
    const answer = await node.get(`${this.path(node)}/blocks/height`);
    const height = heightOf(field(jsonOf(answer), 'height'));
    if (height === undefined) throw notReady(answer, this.ledger);
    const head = this.remember((await this.blocksFrom(node, height)).at(-1));
    if (!head) throw new NodeNotReady('down', `reports height ${height} but has no such block`);
    return head;
  }

  async blockId(node: NodeClient, height: number): Promise<string | undefined> {
    // It is mostly asked for another node's tip, and a yes or no is far cheaper than a page.
    const [likely] = [...this.tips].find(([, tip]) => tip.height === height) ?? [];
    if (likely && (await this.holds(node, height, likely))) return likely;
    const block = toHead((await this.blocksFrom(node, height))[0]);
    return block?.height === height ? block.id : undefined;
  }

  async transactionsIn(node: NodeClient, height: number): Promise<string[]> {
    const [block] = await this.blocksFrom(node, height);
    if (toHead(block)?.height !== height) throw new Error(`the node has no block ${height}`);
    return idsOf(field(block, 'transactions'));
  }

  private async isStillTip(node: NodeClient, { height, id }: Head): Promise<boolean> {
    const [isHeld, later] = await Promise.all([
      this.holds(node, height, id),
      this.blocksFrom(node, height + 1),
    ]);
    return isHeld && later.length === 0;
  }

  private async holds(node: NodeClient, height: number, id: string): Promise<boolean> {
    const query = `ids[]=${encodeURIComponent(id)}&min=${height}&max=${height}`;
    const body = jsonOf(await node.get(`${this.path(node)}/blocks/common?${query}`));
    // 1.3 gives the block's fields at the top.
    return field(field(body, 'block') ?? body, 'id') === id;
  }

  private async blocksFrom(node: NodeClient, height: number): Promise<unknown[]> {
    const after = Math.max(0, height - 1);
    const answer = await node.get(`${this.path(node)}/blocks/after?lastBlockHeight=${after}`);
    const blocks = field(jsonOf(answer), 'blocks');
    if (!Array.isArray(blocks)) throw notReady(answer, this.ledger);
    return blocks as unknown[];
  }

  private remember(block: unknown): Head | undefined {
    const head = toHead(block);
    if (!head) return undefined;
    const isLarge = Number(field(block, 'count')) > MANY_TRANSACTIONS;
    this.tips.delete(head.id);
    this.tips.set(head.id, { height: head.height, isLarge });
    if (this.tips.size > REMEMBERED_TIPS) this.tips.delete(this.tips.keys().next().value as string);
    return head;
  }

  private path(node: NodeClient): string {
    return this.network.sideChainPath(node, this.ledger);
  }
}
