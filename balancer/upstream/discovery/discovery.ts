import { isDeepStrictEqual } from 'node:util';
import type { Clock } from '../../../src/clock.js';
import type { LoadedConfig } from '../../../src/config/load-config.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { NameService } from './find-nodes.js';
import { NodeWatch } from './node-watch.js';

/** Adds the nodes found in DNS to those that a config lists. */
export class Discovery {
  private readonly watches = new Map<string, NodeWatch>();
  private clashes: string[] = [];

  constructor(
    private readonly dns: NameService,
    private readonly clock: Clock,
    private readonly onChange: () => void,
  ) {}

  get problems(): string[] {
    return [...this.watches.values()].flatMap(({ problem }) => problem ?? []).concat(this.clashes);
  }

  /** The config with every pool's nodes filled in. From then on, its names are watched. */
  async complete(config: LoadedConfig): Promise<LoadedConfig> {
    const pools = Object.entries(config.pools);
    const names = new Set([...this.watches.keys(), ...Object.keys(config.pools)]);
    await Promise.all([...names].map((name) => this.watch(name, config.pools[name])));

    this.clashes = [];
    const taken = new Set(pools.flatMap(([, { nodes }]) => nodes.map(({ name }) => name)));
    const completed = pools.map(([poolName, pool]) => {
      const nodes = [...pool.nodes];
      for (const node of this.watches.get(poolName)?.nodes ?? []) {
        // A listed node keeps its own settings.
        const { name, url } = node;
        if (pool.nodes.some((own) => own.name === name || new URL(own.url).href === url)) continue;
        if (taken.has(name)) {
          this.clashes.push(
            `${poolName}: a second node named ${name} was found, and is left out. If it is in another pool, set discover.namePrefix`,
          );
        } else nodes.push(node);
        taken.add(name);
      }
      return [poolName, { ...pool, nodes }] as const;
    });
    return { ...config, pools: Object.fromEntries(completed) };
  }

  stop(): void {
    for (const watch of this.watches.values()) watch.stop();
  }

  private async watch(name: string, pool: PoolConfig | undefined): Promise<void> {
    const before = this.watches.get(name);
    if (isDeepStrictEqual(before?.config, pool?.discover)) return;
    before?.stop();
    this.watches.delete(name);
    if (!pool?.discover) return;
    const { dns, clock, onChange } = this;
    const watch = new NodeWatch(pool.discover, before?.nodes ?? [], dns, clock, onChange);
    this.watches.set(name, watch);
    await watch.start();
  }
}
