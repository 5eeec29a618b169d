import type { NodeClient } from '../adapter.js';
import { field, jsonOf } from '../answer.js';
import type { MainHead } from './main-blocks.js';

interface Status {
  /** A delegate's key that the node holds, if one is known. */
  readonly key: string | undefined;
  /** The tip whose delegate it was last asked about. Undefined once it may have restarted. */
  checkedTip: string | undefined;
  /** Its height when it was first asked. */
  readonly firstHeight: number;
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
  /** The nodes that have not answered yet, and so may hold keys. */
  private readonly unasked = new Set<string>();
  private hasGrown = false;

  /** Whether the chain has been seen to grow, and never by a node of the pool. */
  get areOutside(): boolean {
    return this.hasGrown && this.lastForged === undefined;
  }

  expect(node: string): void {
    if (!this.nodes.has(node)) this.unasked.add(node);
  }

  isForger(node: string): boolean {
    return this.nodes.get(node)?.key !== undefined;
  }

  /**
   * Whether the pool's forgers are gone, and nobody else has added to the chain since. One more
   * block proves nothing, as a forger may have made it just before it stopped. Until one is known,
   * any node that has not answered may be it.
   */
  areAllGone(height: number): boolean {
    if (this.lastForged === undefined) return this.unasked.size > 0 && !this.hasGrown;
    if (height > this.lastForged + 1) return false;
    for (const { key, isUp } of this.nodes.values()) if (isUp && key !== undefined) return false;
    return true;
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
    const { key: earlier, checkedTip, firstHeight = height } = this.nodes.get(node.name) ?? {};
    if (checkedTip === id) return;
    let key: string | undefined;
    if (await holdsKey(node, generator)) {
      key = generator;
      this.lastForged = height;
    } else if (await holdsKey(node, earlier)) {
      // With delegates on several nodes, this one's last block may be a round ago.
      key = earlier;
    }
    this.nodes.set(node.name, { key, checkedTip: id, firstHeight, isUp: true });
    this.unasked.delete(node.name);
    this.hasGrown ||= height > firstHeight + 1;
  }
}

async function holdsKey(node: NodeClient, key: string | undefined): Promise<boolean> {
  if (key === undefined) return false;
  const path = `/api/delegates/forging/status?publicKey=${encodeURIComponent(key)}`;
  return field(jsonOf(await node.get(path)), 'enabled') === true;
}
