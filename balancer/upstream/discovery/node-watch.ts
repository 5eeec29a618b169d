import { isDeepStrictEqual } from 'node:util';
import type { Clock, Timer } from '../../../src/clock.js';
import type { DiscoverConfig, NodeConfig } from '../../../src/config/pool-schema.js';
import { messageOf } from '../../../src/errors.js';
import { findNodes, type NameService } from './find-nodes.js';

/** Looks one pool's nodes up, again and again. A failed lookup keeps the last nodes. */
export class NodeWatch {
  /** Why the last lookup failed. */
  problem: string | undefined;
  private timer: Timer | undefined;
  private isStopped = false;

  constructor(
    readonly config: DiscoverConfig,
    public nodes: readonly NodeConfig[],
    private readonly dns: NameService,
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {}

  /** Resolves after the first lookup. */
  async start(): Promise<void> {
    await this.lookUp();
    this.lookUpLater();
  }

  stop(): void {
    this.isStopped = true;
    this.timer?.cancel();
  }

  private lookUpLater(): void {
    if (this.isStopped) return;
    this.timer = this.clock.after(this.config.every, () => {
      const before = this.nodes;
      void this.lookUp().then(() => {
        this.lookUpLater();
        if (!this.isStopped && !isDeepStrictEqual(before, this.nodes)) this.onChange();
      });
    });
  }

  private async lookUp(): Promise<void> {
    try {
      this.nodes = await findNodes(this.config, this.dns);
      this.problem = undefined;
    } catch (error) {
      const { hostname } = new URL(this.config.node.url);
      this.problem = `${hostname} could not be looked up, so its last nodes are kept: ${messageOf(error)}`;
    }
  }
}
