import { isDeepStrictEqual } from 'node:util';
import { crc32 } from 'node:zlib';
import type { ChainAdapter, NodeIdentity } from '../../src/chains/adapter.js';
import type { Clock } from '../../src/clock.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';
import type { NodeHealth } from '../health/node-health.js';
import { Capabilities } from './capabilities.js';
import { NodeLoad } from './node-load.js';
import type { RequestBudget } from './request-budget.js';
import type { NodeLink } from './transport.js';

const IDENTITY_LASTS_MS = 15_000;
/** A provider bills each request, and stays on its network. */
const PROVIDER_IDENTITY_LASTS_MS = 3_600_000;

export interface NodeParts {
  readonly config: NodeConfig;
  readonly link: NodeLink;
  readonly budget: RequestBudget;
  readonly health: NodeHealth;
  readonly clock: Clock;
  /** Called when it speaks for the first time, or names other ledgers than before. */
  readonly onIdentified: () => void;
}

/** One node of a pool. Its state outlives a config reload. */
export class UpstreamNode {
  readonly name: string;
  readonly load = new NodeLoad();
  readonly budget: RequestBudget;
  readonly health: NodeHealth;
  readonly capabilities: Capabilities;
  config: NodeConfig;
  link: NodeLink;
  identity: NodeIdentity = {};
  /** How far the node's clock is known to be ahead of ours. Negative when it is behind. */
  clockOffset = 0;
  isIdentified = false;
  drained = false;
  /** Called when the node stops answering, so that reads waiting on it can move. */
  readonly onLost = new Set<{ nodeLost(): void }>();
  private readonly clock: Clock;
  private readonly onIdentified: () => void;
  private identified: { by: ChainAdapter; at: number; done: Promise<void> } | undefined;

  constructor({ config, link, budget, health, clock, onIdentified }: NodeParts) {
    this.name = config.name;
    this.config = config;
    this.link = link;
    this.budget = budget;
    this.health = health;
    this.clock = clock;
    this.onIdentified = onIdentified;
    this.capabilities = new Capabilities(config, clock);
  }

  get cores(): number {
    return this.health.cores ?? this.config.cores ?? 1;
  }

  /** Someone else may run it, so it is spared needless requests and clients' headers. */
  get isThirdParty(): boolean {
    return this.config.backup || this.config.budget !== undefined;
  }

  configure(config: NodeConfig, link: NodeLink): void {
    if (link !== this.link) void this.link.close();
    this.link = link;
    this.config = config;
    this.budget.limits = config.budget;
    this.capabilities.declared = config;
    this.health.traffic = this.load;
  }

  /** Asks the node what it is, unless that was done lately. */
  identify(adapter: ChainAdapter): Promise<void> {
    const { clock } = this;
    const lasts = this.isThirdParty ? PROVIDER_IDENTITY_LASTS_MS : IDENTITY_LASTS_MS;
    if (this.identified?.by !== adapter || clock.now() - this.identified.at > lasts) {
      const done = adapter.identify(this.link).then((identity) => {
        const time = identity.time ?? Date.parse(this.link.date ?? '');
        const isNews =
          !this.isIdentified || !isDeepStrictEqual(identity.ledgers, this.identity.ledgers);
        if (identity.version !== this.identity.version) this.capabilities.forget();
        this.identity = identity;
        this.clockOffset = time - clock.wall() || 0;
        this.isIdentified = true;
        if (isNews) this.onIdentified();
      });
      // A fleet is first identified all at once, so each node's second turn comes early by its own part.
      const isFirst = !this.isIdentified && !this.isThirdParty;
      const early = isFirst ? crc32(this.name) % lasts : 0;
      this.identified = { by: adapter, at: clock.now() - early, done };
      done.catch(() => this.forgetIdentity());
    }
    return this.identified.done;
  }

  /** A node that was away may come back as another version, or on another network. */
  forgetIdentity(): void {
    this.identified = undefined;
  }
}
