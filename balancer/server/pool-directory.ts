import { mountOf } from '../../src/config/pool-schema.js';
import type { Pool } from '../proxy/pool.js';
import { hostNameOf } from './host-policy.js';

export interface Mount {
  readonly pool: Pool;
  readonly host: string | undefined;
  readonly prefix: string;
}

/** Finds the pool for a request: by host, then by the longest prefix. A lone pool is at `/`. */
export class PoolDirectory {
  private readonly mounts: readonly Mount[];

  constructor(pools: readonly Pool[]) {
    this.mounts = pools
      .map((pool) => {
        const { name, config } = pool;
        return { pool, host: config.host, prefix: mountOf(name, config, pools.length) };
      })
      .sort((a, b) => Number(!a.host) - Number(!b.host) || b.prefix.length - a.prefix.length);
  }

  find(url: string, hostHeader: string | undefined): Mount | undefined {
    for (const mount of this.mounts) {
      const { host, prefix } = mount;
      if (host !== undefined && host !== hostNameOf(hostHeader)) continue;
      if (!prefix || (url.startsWith(prefix) && '/?'.includes(url.charAt(prefix.length)))) {
        return mount;
      }
    }
    return undefined;
  }
}

export function withoutPrefix(url: string, { prefix }: Mount): string {
  if (!prefix) return url;
  const rest = url.slice(prefix.length);
  return rest.startsWith('/') ? rest : `/${rest}`;
}
