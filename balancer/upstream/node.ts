import { isDeepStrictEqual } from 'node:util';
import type { ChainAdapter, NodeIdentity } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';
import type { NodeHealth } from '../health/node-health.js';
import type { NodeLink } from './transport.js';
import { NodeLoad } from './node-load.js';

const IDENTITY_LASTS_MS = 15_000;

/** One node of a pool. Its state outlives a config reload. */
export class UpstreamNode {
  readonly name: string;
  readonly load = new NodeLoad();
  identity: NodeIdentity = {};
  /** How far the node's clock is known to be ahead of ours. Negative when it is behind. */
  clockOffset = 0;
  isIdentified = false;
  drained = false;
  /** Called when the node stops answering, so that reads waiting on it can move. */
  readonly onLost = new Set<{ nodeLost(): void }>();
  private identified: { by: ChainAdapter; at: number; done: Promise<void> } | undefined;

  constructor(
    public config: NodeConfig,
    public link: NodeLink,
    readonly health: NodeHealth,
    private readonly fleet: { identified(): void },
  ) {
    this.name = config.name;
    health.traffic = this.load;
  }

  get cores(): number {
    return this.health.cores ?? this.config.cores ?? 1;
  }

  /** Asks the node what it is, unless that was done lately. */
  identify(adapter: ChainAdapter, clock: Clock): Promise<void> {
    if (this.identified?.by !== adapter || clock.now() - this.identified.at > IDENTITY_LASTS_MS) {
      const done = adapter.identify(this.link).then((identity) => {
        const time = identity.time ?? Date.parse(this.link.date ?? '');
        const isNews =
          !this.isIdentified || !isDeepStrictEqual(identity.ledgers, this.identity.ledgers);
        this.identity = identity;
        this.clockOffset = time - clock.wall() || 0;
        this.isIdentified = true;
        if (isNews) this.fleet.identified();
      });
      this.identified = { by: adapter, at: clock.now(), done };
      done.catch(() => this.forgetIdentity());
    }
    return this.identified.done;
  }

  /** A node that was away may come back as another version, or on another network. */
  forgetIdentity(): void {
    this.identified = undefined;
  }
}
