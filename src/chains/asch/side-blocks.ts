import type { Clock } from '../../clock.js';
import { NodeNotReady, type Head, type NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { heightOf, idsOf, notReady, toHead } from './answers.js';
import type { AschNetwork } from './network.js';

const REMEMBERED_BLOCKS = 256;
/** Branches that are tried at one height before the block is read. */
const MAX_GUESSES = 2;
/** A read that takes longer than this is taken to have scanned the table. */
const SCAN_MS = 50;
/** The slower route is tried again after so many reads, as the node's query plan can change. */
const READS_PER_TRIAL = 360;

interface KnownBlock {
  readonly head: Head;
  /** Undefined when it has some, and was read without them. */
  readonly transactions: readonly string[] | undefined;
}

/**
 * Reads one side chain on any node.
 *
 * Only two of its block routes cost the same on a long chain: `/blocks/height`, and
 * `/blocks/common` with one id. Every route that finds a block by height scans the table. So a new
 * block is read once, from the first node that has it, and all other probes use those two.
 */
export class SideBlocks {
  /** By id, oldest first. */
  private readonly known = new Map<string, KnownBlock>();
  private readonly lastMs = { after: 0, list: 0 };
  private reads = 0;

  constructor(
    private readonly ledger: string,
    private readonly network: AschNetwork,
    private readonly clock: Clock,
  ) {}

  async head(node: NodeClient, known?: Head): Promise<Head> {
    const [answer, isHeld] = await Promise.all([
      node.get(`${this.path(node)}/blocks/height`),
      known && this.holds(node, known),
    ]);
    const height = heightOf(field(jsonOf(answer), 'height'));
    if (height === undefined) throw notReady(answer, this.ledger);
    if (isHeld && height === known?.height) return known;
    const block = (await this.guess(node, height)) ?? (await this.readTip(node, height));
    if (!block) throw new NodeNotReady('down', `reports height ${height} but has no such block`);
    return block.head;
  }

  async blockId(node: NodeClient, height: number): Promise<string | undefined> {
    return ((await this.guess(node, height)) ?? (await this.read(node, height, 'list')))?.head.id;
  }

  async transactionsIn(node: NodeClient, height: number): Promise<readonly string[]> {
    const ids =
      (await this.guess(node, height))?.transactions ??
      (await this.read(node, height, 'after'))?.transactions;
    if (!ids) throw new Error(`the node has no block ${height}`);
    return ids;
  }

  /** Asks whether the node has a block that was read at this height before. */
  private async guess(node: NodeClient, height: number): Promise<KnownBlock | undefined> {
    const blocks = [...this.known.values()].filter(({ head }) => head.height === height);
    for (const block of blocks.slice(-MAX_GUESSES)) {
      if (await this.holds(node, block.head)) return block;
    }
    return undefined;
  }

  private async holds(node: NodeClient, { height, id }: Head): Promise<boolean> {
    const query = `ids[]=${encodeURIComponent(id)}&min=${height}&max=${height}`;
    const body = jsonOf(await node.get(`${this.path(node)}/blocks/common?${query}`));
    // 1.3 gives the block's fields at the top.
    return field(field(body, 'block') ?? body, 'id') === id;
  }

  /**
   * `/blocks/after` goes by an index once the database has been analysed, and until then is several
   * times slower than `/blocks`, which always counts. So whichever was faster is used.
   */
  private async readTip(node: NodeClient, height: number): Promise<KnownBlock | undefined> {
    const { lastMs } = this;
    if (++this.reads % READS_PER_TRIAL === 0) lastMs.after = 0;
    const route = lastMs.after > Math.max(SCAN_MS, lastMs.list) ? 'list' : 'after';
    const start = this.clock.now();
    const block = await this.read(node, height, route);
    lastMs[route] = this.clock.now() - start;
    return block;
  }

  private async read(
    node: NodeClient,
    height: number,
    route: 'after' | 'list',
  ): Promise<KnownBlock | undefined> {
    const below = Math.max(0, height - 1);
    const query =
      route === 'after' ? `/after?lastBlockHeight=${below}` : `?limit=1&offset=${below}`;
    const answer = await node.get(`${this.path(node)}/blocks${query}`);
    const blocks = field(jsonOf(answer), 'blocks');
    if (!Array.isArray(blocks)) throw notReady(answer, this.ledger);
    const block: unknown = blocks[0];
    const head = toHead(block);
    if (head?.height !== height) return undefined;

    const isWhole = route === 'after' || field(block, 'count') === 0;
    const read = { head, transactions: isWhole ? idsOf(field(block, 'transactions')) : undefined };
    this.known.set(head.id, read);
    if (this.known.size > REMEMBERED_BLOCKS) {
      this.known.delete(this.known.keys().next().value as string);
    }
    return read;
  }

  private path(node: NodeClient): string {
    return this.network.sideChainPath(node, this.ledger);
  }
}
