import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { OPEN_SCRIPT, spend, type Coin } from './coins.js';
import { RegtestNode, until } from './regtest-node.js';

/** A block's reward can be spent once this many blocks lie above it. */
const MATURITY = 100;
const REWARD = 50e8;
const REWARDS_SPLIT = 5;
const COINS_PER_REWARD = 1000;

/** Real peers on loopback, each connected to every other, with coins to spend. */
export class RegtestNetwork {
  /** Each may be spent once, independently of the others. */
  readonly coins: Coin[] = [];
  private mined = 0;

  private constructor(
    readonly nodes: readonly RegtestNode[],
    private readonly folder: string,
  ) {}

  /** Takes each node's name and its own arguments. */
  static async start(layout: Record<string, string[]>): Promise<RegtestNetwork> {
    const folder = mkdtempSync(join(tmpdir(), 'chainvane-regtest-'));
    const nodes = [];
    for (const [name, extra] of Object.entries(layout)) {
      nodes.push(await RegtestNode.create(name, folder, extra));
    }
    const network = new RegtestNetwork(nodes, folder);
    try {
      await network.connect();
      await network.fund();
    } catch (error) {
      await network.stop();
      throw error;
    }
    return network;
  }

  node(name: string): RegtestNode {
    return this.nodes.find((node) => node.name === name) as RegtestNode;
  }

  /** Each block pays a script of its own, so that no two miners make the same one. */
  async mine(node: RegtestNode, blocks = 1): Promise<string[]> {
    const script = `6a04${(++this.mined).toString(16).padStart(8, '0')}`;
    return node.call('generatetodescriptor', blocks, `raw(${script})`);
  }

  async isolate(node: RegtestNode): Promise<void> {
    await node.call('setnetworkactive', false);
    await until('it is alone', async () => (await node.call('getconnectioncount')) === 0);
  }

  /** Starts the nodes that are stopped, and ends every partition. */
  async connect(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.start()));
    await Promise.all(this.nodes.map((node) => node.call('setnetworkactive', true)));
    // A node in its initial download asks only the peers that it dialled, so both sides dial.
    for (const node of this.nodes) {
      for (const peer of this.nodes.filter((other) => other !== node)) {
        await node.call('addnode', `127.0.0.1:${peer.peerPort}`, 'onetry');
      }
    }
  }

  async untilAgreed(nodes = this.nodes): Promise<void> {
    await until('the nodes have one tip', async () => {
      const tips = await Promise.all(nodes.map((node) => node.call('getbestblockhash')));
      return new Set(tips).size === 1;
    });
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async fund(): Promise<void> {
    const miner = this.nodes[0] as RegtestNode;
    const paid = await miner.call<string[]>(
      'generatetodescriptor',
      REWARDS_SPLIT,
      `raw(${OPEN_SCRIPT})`,
    );
    await this.mine(miner, MATURITY);
    for (const block of paid) {
      const [txid = ''] = (await miner.call<{ tx: string[] }>('getblock', block)).tx;
      const { hex, coins } = spend({ txid, index: 0, value: REWARD }, COINS_PER_REWARD);
      await miner.call('sendrawtransaction', hex, 0);
      this.coins.push(...coins);
    }
    await this.mine(miner);
    await this.untilAgreed();
  }
}
