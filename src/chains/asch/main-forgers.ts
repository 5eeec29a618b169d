import type { NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import type { MainHead } from './main-blocks.js';

interface Status {
  /** A delegate's key that the node holds, if one is known. */
  readonly key: string | undefined;
  /** The tip whose delegate it was last asked about. Undefined once it may have restarted. */
  checkedTip: string | undefined;
  isUp: boolean;
}

/**
 * Which nodes forge the main chain. A node tells anyone whether it holds a delegate's key, so it is
 * asked about the key of each new tip.
 */
export class MainForgers {
  private readonly nodes = new Map<string, Status>();
  /** The newest block that is known to come from a key in the pool. */
  private lastForged: number | undefined;

  /** Whether a node of the pool forges, or has done. */
  get isAnyKnown(): boolean {
    return this.lastForged !== undefined;
  }

  isForger(node: string): boolean {
    return this.nodes.get(node)?.key !== undefined;
  }

  /**
   * Whether the pool's forgers are gone, and nobody else has added to the chain since. One more
   * block proves nothing, as a forger may have made it just before it stopped.
   */
  areAllGone(height: number): boolean {
    const isAnyUp = [...this.nodes.values()].some(({ key, isUp }) => isUp && key !== undefined);
    return !isAnyUp && this.lastForged !== undefined && height <= this.lastForged + 1;
  }

  lost(node: string): void {
    this.recheck(node);
    const status = this.nodes.get(node);
    if (status) status.isUp = false;
  }

  recheck(node: string): void {
    const status = this.nodes.get(node);
    if (status) status.checkedTip = undefined;
  }

  async check(node: NodeClient, { id, height, generator }: MainHead): Promise<void> {
    const { key: earlier, checkedTip } = this.nodes.get(node.name) ?? {};
    if (checkedTip === id) return;
    let key: string | undefined;
    if (await holdsKey(node, generator)) {
      key = generator;
      this.lastForged = height;
    } else if (await holdsKey(node, earlier)) {
      // With delegates on several nodes, this one's last block may be a round ago.
      key = earlier;
    }
    this.nodes.set(node.name, { key, checkedTip: id, isUp: true });
  }
}

async function holdsKey(node: NodeClient, key: string | undefined): Promise<boolean> {
  if (key === undefined) return false;
  const path = `/api/delegates/forging/status?publicKey=${encodeURIComponent(key)}`;
  return field(jsonOf(await node.get(path)), 'enabled') === true;
}
