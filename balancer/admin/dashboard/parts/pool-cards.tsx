import type { JSX } from 'preact';
import type { PoolStatus } from '../../status.js';
import { POOL_LABELS } from '../../verdict/verdict.js';
import { spaced } from '../format.js';
import { hrefOf, type Route } from '../hooks/use-route.js';
import { Badge } from './basics.js';

/** Every pool's verdict, on every page. Each card chooses its pool. */
export function PoolCards({
  pools,
  route,
}: {
  pools: readonly PoolStatus[];
  route: Route;
}): JSX.Element {
  const page = route.page === 'node' ? 'overview' : route.page;
  return (
    <nav class="pools" aria-label="Pools">
      {pools.map(({ name, chain, verdict, nodes }) => (
        <a
          key={name}
          class="card pool"
          href={hrefOf({ page, pool: name })}
          data-pool={name}
          data-tone={verdict.tone}
          aria-current={pools.length > 1 && name === route.pool}
        >
          <strong class="line">
            {name} <small>{chain}</small>
          </strong>
          <Badge tone={verdict.tone}>{POOL_LABELS[verdict.state]}</Badge>
          <span class="line reason" title={verdict.reason}>
            {verdict.reason}
          </span>
          <span class="map" aria-hidden="true">
            {nodes.map((node) => (
              <i
                data-tone={node.verdict.tone}
                title={`${node.name}: ${spaced(node.verdict.state)}`}
              />
            ))}
          </span>
        </a>
      ))}
    </nav>
  );
}
