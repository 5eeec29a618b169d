import { MAIN, NodeNotReady, type Head, type NodeClient, type NodeIdentity } from '../adapter.js';
import { field, jsonOf, type Answer } from '../answer.js';
import type { SideChains } from './side-chains.js';

/** Asch counts seconds from 2016-06-27T20:00:00Z. */
const EPOCH_MS = 1_467_057_600_000;

const text = (value: unknown): string | undefined =>
  typeof value === 'string' && value !== '' ? value : undefined;

export const heightOf = (value: unknown): number | undefined =>
  Number.isSafeInteger(value) && (value as number) >= 0 ? (value as number) : undefined;

/** Asks a node what it is and where its ledgers stand. */
export class AschProber {
  private readonly resolved = new Set<string>();

  constructor(
    private readonly blockTime: number,
    private readonly sideChains: SideChains,
  ) {}

  async identify(node: NodeClient): Promise<NodeIdentity> {
    // A request with the wrong magic is told the right one. Sending `port` would make us a peer.
    const peer = jsonOf(await node.get('/peer/height', { magic: 'unknown', version: '' }));
    await this.discoverSideChains(node);
    const system = jsonOf(await node.get('/api/system'));
    return {
      network: text(field(peer, 'expected')),
      version: text(field(system, 'version')),
      time: heightOf(field(system, 'timestamp')),
      ledgers: this.sideChains.names,
    };
  }

  head(node: NodeClient, ledger: string, known?: Head): Promise<Head> {
    return ledger === MAIN ? this.mainHead(node, known) : this.sideHead(node, ledger, known);
  }

  async blockId(node: NodeClient, ledger: string, height: number): Promise<string | undefined> {
    if (ledger !== MAIN) return (await this.sideBlock(node, ledger, height))?.id;
    const answer = await node.get(`/api/blocks/get?height=${height}`);
    const body = jsonOf(answer);
    const block = this.toHead(field(body, 'block'));
    if (!block && field(body, 'error') !== 'Block not found') throw notReady(answer);
    return block?.id;
  }

  private async mainHead(node: NodeClient, known?: Head): Promise<Head> {
    if (!known && field(jsonOf(await node.get('/api/loader/status/sync')), 'syncing') === true) {
      throw new NodeNotReady('syncing', 'says that it is syncing');
    }
    const answer = await node.get('/api/blocks?limit=1&orderBy=height:desc');
    const head = this.toHead(field(field(jsonOf(answer), 'blocks'), 0));
    if (!head) throw notReady(answer);
    return head;
  }

  private async sideHead(node: NodeClient, ledger: string, known?: Head): Promise<Head> {
    const answer = await node.get(`${this.prefix(ledger)}/blocks/height`);
    const height = heightOf(field(jsonOf(answer), 'height'));
    if (height === undefined) throw notReady(answer, ledger);
    // A side chain never reorganises, so the same height is the same block.
    if (height === known?.height) return known;
    const head = await this.sideBlock(node, ledger, height);
    if (!head) throw new NodeNotReady('down', `reports height ${height} but has no such block`);
    return head;
  }

  private async sideBlock(
    node: NodeClient,
    ledger: string,
    height: number,
  ): Promise<Head | undefined> {
    const answer = await node.get(`${this.prefix(ledger)}/blocks?limit=1&offset=${height - 1}`);
    const blocks = field(jsonOf(answer), 'blocks');
    if (!Array.isArray(blocks)) throw notReady(answer, ledger);
    const block = this.toHead(blocks[0]);
    return block?.height === height ? block : undefined;
  }

  private async discoverSideChains(node: NodeClient): Promise<void> {
    for (const family of ['chains', 'dapps'] as const) {
      const ids = field(jsonOf(await node.get(`/api/${family}/installedIds`)), 'ids');
      if (!Array.isArray(ids)) continue;
      this.sideChains.family = family;
      for (const name of ids.map(text)) {
        if (name === undefined || !/^[\w.-]+$/.test(name) || this.resolved.has(name)) continue;
        const id = family === 'dapps' ? name : await registrationId(node, name);
        if (id !== undefined) this.resolved.add(name);
        this.sideChains.learn(name, id);
      }
      this.sideChains.settled = true;
      return;
    }
  }

  private prefix(ledger: string): string {
    return `/api/${this.sideChains.family}/${ledger}`;
  }

  private toHead(block: unknown): Head | undefined {
    const height = heightOf(field(block, 'height'));
    const id = text(field(block, 'id'));
    if (height === undefined || id === undefined) return undefined;
    const parentId = text(field(block, 'previousBlock') ?? field(block, 'prevBlockId'));
    const seconds = field(block, 'timestamp');
    if (typeof seconds !== 'number') return { height, id, parentId };
    const slot = Math.floor((seconds * 1000) / this.blockTime);
    const slotEnd = EPOCH_MS + (slot + 1) * this.blockTime;
    return { height, id, parentId, time: EPOCH_MS + seconds * 1000, slotEnd };
  }
}

async function registrationId(node: NodeClient, name: string): Promise<string | undefined> {
  return text(field(field(jsonOf(await node.get(`/api/v2/chains/${name}`)), 'chain'), 'tid'));
}

function notReady(answer: Answer, sideChain?: string): NodeNotReady {
  const error = text(field(jsonOf(answer), 'error')) ?? '';
  if (answer.status === 403) {
    return new NodeNotReady('down', 'refuses the balancer: check its api.access.whiteList');
  }
  if (/^(Chain|Dapp) not found$/.test(error)) {
    return new NodeNotReady('down', 'has lost the process of this side chain: restart the node');
  }
  if (answer.status === 404 && sideChain !== undefined) {
    return new NodeNotReady('down', 'does not run this side chain');
  }
  const starting = /is loading|not ready|^TypeError/.test(error) || answer.status === 404;
  return starting || (answer.status === 200 && jsonOf(answer) !== undefined)
    ? new NodeNotReady('booting', 'is starting, and has no height yet')
    : new NodeNotReady('down', `answers probes with HTTP ${answer.status} and no height`);
}
