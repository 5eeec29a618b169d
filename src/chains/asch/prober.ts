import type { Clock } from '../../clock.js';
import { MAIN } from '../adapter.js';
import type { Head, NodeClient, NodeIdentity, WriteLookup, WriteRole } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import { heightOf, idsOf, notReady, saysNotFound } from './answers.js';
import { MainBlocks, type MainHead } from './main-blocks.js';
import type { MainForgers } from './main-forgers.js';
import type { AschNetwork } from './network.js';
import { SideBlocks } from './side-blocks.js';
import { SideForger } from './side-forger.js';

/** A transaction is broadcast once, so on a chain that has stopped for this long none gets it. */
const HALTED_AFTER_BLOCKS = 6;
const POOL_LASTS_MS = 200;

interface Side {
  readonly blocks: SideBlocks;
  readonly forger: SideForger;
  /** By node. */
  readonly pools: Map<string, Promise<Set<string>>>;
}

/** Every request that the adapter makes of a node's ledgers. None changes anything on the node. */
export class AschProber implements WriteLookup {
  private readonly main: MainBlocks;
  private readonly sides = new Map<string, Side>();
  private readonly mainTips = new Map<string, MainHead>();

  constructor(
    private readonly network: AschNetwork,
    private readonly mainForgers: MainForgers,
    private readonly blockTime: number,
    private readonly clock: Clock,
  ) {
    this.main = new MainBlocks(network);
  }

  async identify(node: NodeClient): Promise<NodeIdentity> {
    try {
      const identity = await this.network.identify(node);
      // It may have been restarted with other keys between two probes.
      this.mainForgers.recheck(node.name);
      return identity;
    } catch (error) {
      this.mainForgers.lost(node.name);
      for (const { forger } of this.sides.values()) forger.lost(node.name);
      throw error;
    }
  }

  head(node: NodeClient, ledger: string, known?: Head): Promise<Head> {
    return ledger === MAIN ? this.mainHead(node, known) : this.sideHead(node, ledger, known);
  }

  blockId(node: NodeClient, ledger: string, height: number): Promise<string | undefined> {
    return this.blocksOf(ledger).blockId(node, height);
  }

  transactionsIn(node: NodeClient, ledger: string, height: number): Promise<readonly string[]> {
    return this.blocksOf(ledger).transactionsIn(node, height);
  }

  async writeRole(node: NodeClient, ledger: string, head: Head): Promise<WriteRole> {
    const { mainForgers } = this;
    const tip = this.mainTips.get(node.name);
    if (tip && this.network.isMember(node.name)) await mainForgers.check(node, tip);
    else mainForgers.lost(node.name);
    const isForger =
      ledger === MAIN
        ? mainForgers.isForger(node.name)
        : this.side(ledger).forger.isForger(node.name, (name) => mainForgers.isForger(name));
    if (isForger) return 'forger';
    // From 1.4 on, a side chain's messages are not broadcast.
    if (ledger !== MAIN && !this.network.isLegacy(node)) return 'dead-end';
    const age = this.timeAt(node) - (head.time ?? Infinity);
    const isHalted = age > HALTED_AFTER_BLOCKS * this.blockTime;
    return isHalted || mainForgers.areAllGone(tip?.height ?? 0) ? 'dead-end' : 'relay';
  }

  async find(
    node: NodeClient,
    ledger: string,
    id: string,
  ): Promise<number | 'pending' | undefined> {
    // Blocks come first, as a follower keeps in its pool what the forger has confirmed. They also
    // come last, as the transaction may move between the other two requests.
    const height = await this.confirmedAt(node, ledger, id);
    if (height !== undefined) return height;
    return (await this.isPooled(node, ledger, id)) ? 'pending' : this.confirmedAt(node, ledger, id);
  }

  async pooled(node: NodeClient, ledger: string): Promise<string[]> {
    const prefix = ledger === MAIN ? '/api' : this.network.sideChainPath(node, ledger);
    const answer = await node.get(`${prefix}/transactions/unconfirmed`);
    const pool = field(jsonOf(answer), 'transactions');
    if (!Array.isArray(pool)) throw notReady(answer);
    const ids = idsOf(pool);
    if (ledger !== MAIN) this.side(ledger).forger.sawInPool(node.name, ids);
    return ids;
  }

  private async mainHead(node: NodeClient, known?: Head): Promise<Head> {
    this.mainForgers.expect(node.name);
    try {
      const head = await this.main.head(node, known);
      this.mainTips.set(node.name, head);
      if (!known) this.network.followServedBlock();
      return head;
    } catch (error) {
      this.mainForgers.lost(node.name);
      throw error;
    }
  }

  private async sideHead(node: NodeClient, ledger: string, known?: Head): Promise<Head> {
    const { blocks, forger } = this.side(ledger);
    const [askedAt, nodeTime] = [this.clock.now(), this.timeAt(node)];
    try {
      const head = await blocks.head(node, known ?? forger.lastHead(node.name));
      if (this.network.isMember(node.name)) {
        forger.saw(node.name, { head, askedAt, answeredAt: this.clock.now(), nodeTime });
      } else {
        forger.lost(node.name);
      }
      return head;
    } catch (error) {
      forger.lost(node.name);
      throw error;
    }
  }

  private async confirmedAt(
    node: NodeClient,
    ledger: string,
    id: string,
  ): Promise<number | undefined> {
    // From 1.4 on, the v1 route finds transfers only.
    const main = this.network.isLegacy(node)
      ? '/api/transactions/get?id='
      : '/api/v2/transactions/';
    const path =
      ledger === MAIN ? main : `${this.network.sideChainPath(node, ledger)}/transactions/`;
    const found = await findTransaction(node, path + encodeURIComponent(id));
    return found === undefined ? undefined : heightOf(Number(field(found, 'height')));
  }

  private async isPooled(node: NodeClient, ledger: string, id: string): Promise<boolean> {
    if (ledger !== MAIN) return (await this.recentPool(node, ledger)).has(id);
    const path = `/api/transactions/unconfirmed/get?id=${encodeURIComponent(id)}`;
    return (await findTransaction(node, path)) !== undefined;
  }

  /** A side chain lists only its whole pool, so the overdue writes of one round share a list. */
  private recentPool(node: NodeClient, ledger: string): Promise<Set<string>> {
    const { pools } = this.side(ledger);
    const ids = pools.get(node.name) ?? this.pooled(node, ledger).then((list) => new Set(list));
    if (!pools.has(node.name)) this.clock.after(POOL_LASTS_MS, () => pools.delete(node.name));
    pools.set(node.name, ids);
    return ids;
  }

  private timeAt(node: NodeClient): number {
    return this.clock.wall() + (this.network.member(node.name)?.clockOffset ?? 0);
  }

  private blocksOf(ledger: string): MainBlocks | SideBlocks {
    return ledger === MAIN ? this.main : this.side(ledger).blocks;
  }

  private side(ledger: string): Side {
    const side = this.sides.get(ledger) ?? {
      blocks: new SideBlocks(ledger, this.network, this.clock),
      forger: new SideForger(this.blockTime),
      pools: new Map(),
    };
    this.sides.set(ledger, side);
    return side;
  }
}

async function findTransaction(node: NodeClient, path: string): Promise<unknown> {
  const answer = await node.get(path);
  const body = jsonOf(answer);
  const transaction = field(body, 'transaction');
  if (transaction === undefined && !saysNotFound(body)) throw notReady(answer);
  return transaction;
}
