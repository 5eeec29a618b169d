import type { Clock } from '../../clock.js';
import type { NodeClient } from '../adapter.js';
import { askNode, callNode } from '../jsonrpc/ask-node.js';
import { toQuantity } from './block-ref.js';
import { causeOf } from './errors.js';
import { NOBODY, readBlock } from './prober.js';

interface Traits {
  readonly version: string | undefined;
  readonly checkedAt: number;
  readonly takesHashes: boolean;
  readonly provesPastBlocks: boolean;
  readonly callSetting: unknown;
}

const RECHECK_MS = 3_600_000;
const NO_SUCH_HASH = `0x${'f'.repeat(64)}`;
/**
 * Returns what a contract can see of the node's own settings in `eth_call`: its gas, its sender,
 * and whether the gas price and the base fee are zero.
 */
const SHOW_SETTING = '0x5a600052326020523a15604052481560605260806000f3';

/** What all of a pool's nodes can be relied on for, which decides how calls are written. */
export class FleetTraits {
  /** They read state at a block named by its hash. */
  takeHashes = false;
  /** They give proofs below their own head, so that a proof can be pinned. */
  provePastBlocks = false;
  /** No contract can tell them apart. */
  callAlike = false;
  private readonly byNode = new Map<string, Traits>();

  constructor(private readonly clock: Clock) {}

  async learn(node: NodeClient, version: string | undefined): Promise<void> {
    const now = this.clock.now();
    const known = this.byNode.get(node.name);
    if (known && known.version === version && now - known.checkedAt < RECHECK_MS) return;
    const head = await readBlock(node, 'latest');
    if (!head) return;
    const past = toQuantity(Math.max(0, head.height - 2));
    const [atHead, atNoBlock, proof, callSetting] = await Promise.all([
      askNode(node, 'eth_getBalance', NOBODY, { blockHash: head.id }),
      askNode(node, 'eth_getBalance', NOBODY, { blockHash: NO_SUCH_HASH }),
      callNode(node, 'eth_getProof', NOBODY, [], past),
      askNode(node, 'eth_call', { data: SHOW_SETTING }, 'latest'),
    ]);
    this.byNode.set(node.name, {
      version,
      checkedAt: now,
      // Some nodes take the hash, and read their latest block whatever it says.
      takesHashes: typeof atHead === 'string' && typeof atNoBlock !== 'string',
      provesPastBlocks: proof.error ? causeOf(proof.error) === 'no-method' : head.height >= 2,
      callSetting: typeof callSetting === 'string' && callSetting.length === 258 && callSetting,
    });
    this.sumUp(now);
  }

  private sumUp(now: number): void {
    // A node that has not been checked for so long has left the pool.
    for (const [name, { checkedAt }] of this.byNode) {
      if (now - checkedAt > 3 * RECHECK_MS) this.byNode.delete(name);
    }
    const all = [...this.byNode.values()];
    this.takeHashes = all.every(({ takesHashes }) => takesHashes);
    this.provePastBlocks = all.every(({ provesPastBlocks }) => provesPastBlocks);
    this.callAlike = new Set(all.map(({ callSetting }) => callSetting)).size === 1;
  }
}
