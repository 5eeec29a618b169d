import type { Clock } from '../../clock.js';
import type { NodeClient } from '../adapter.js';
import { stringOf } from '../jsonrpc/json-text.js';
import type { RpcReply } from '../jsonrpc/reply.js';
import { toQuantity } from './block-ref.js';
import { causeOf } from './errors.js';
import { callOptional, NOBODY, readBlock } from './prober.js';

interface Traits {
  readonly version: string | undefined;
  readonly checkedAt: number;
  readonly takesHashes: boolean;
  readonly takesLogHashes: boolean;
  readonly provesPastBlocks: boolean;
  /** Undefined when the node would not show it. */
  readonly callSetting: string | undefined;
}

const RECHECK_MS = 3_600_000;
const NO_SUCH_HASH = `0x${'f'.repeat(64)}`;
/**
 * Returns what a contract can see of the node's own settings in `eth_call`: its gas, its sender,
 * and whether the gas price and the base fee are zero.
 */
export const SHOW_SETTING = '0x5a600052326020523a15604052481560605260806000f3';
/** Its four words, in hex. */
const SETTING = /^0x[\da-f]{256}$/i;

const isRejection = (reply: RpcReply | undefined): boolean =>
  reply?.error ? causeOf(reply.error) !== 'throttled' : reply?.result === 'null';

/** What all of a pool's nodes can be relied on for, which decides how calls are written. */
export class FleetTraits {
  /** They read state at a block named by its hash. */
  takeHashes = false;
  /** They give an error for the logs of a hash that they do not know, and not an empty list. */
  takeLogHashes = false;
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
    const [atHead, atNoBlock, logs, proof, shown] = await Promise.all([
      callOptional(node, 'eth_getBalance', NOBODY, { blockHash: head.id }),
      callOptional(node, 'eth_getBalance', NOBODY, { blockHash: NO_SUCH_HASH }),
      callOptional(node, 'eth_getLogs', { blockHash: NO_SUCH_HASH, address: NOBODY }),
      callOptional(node, 'eth_getProof', NOBODY, [], past),
      callOptional(node, 'eth_call', { data: SHOW_SETTING }, 'latest'),
    ]);
    this.byNode.set(node.name, {
      version,
      checkedAt: now,
      // Some nodes take the hash, and read their latest block whatever it says.
      takesHashes: stringOf(atHead?.result) !== undefined && isRejection(atNoBlock),
      takesLogHashes: isRejection(logs),
      provesPastBlocks: proof?.error
        ? causeOf(proof.error) === 'no-method'
        : proof !== undefined && head.height >= 2,
      callSetting: SETTING.exec(stringOf(shown?.result) ?? '')?.[0],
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
    this.takeLogHashes = this.takeHashes && all.every(({ takesLogHashes }) => takesLogHashes);
    this.provePastBlocks = all.every(({ provesPastBlocks }) => provesPastBlocks);
    const settings = new Set(all.map(({ callSetting }) => callSetting));
    this.callAlike = settings.size === 1 && !settings.has(undefined);
  }
}
