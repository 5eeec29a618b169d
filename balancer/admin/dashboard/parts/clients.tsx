import type { JSX } from 'preact';
import type { PoolStatus } from '../../status.js';
import { amount, percent } from '../format.js';
import { Bar, Card, Table } from './basics.js';

export function Clients({ pool: { clients } }: { pool: PoolStatus }): JSX.Element {
  return (
    <Card title="Clients" note="The last ten seconds">
      <Table
        titles={['Client', 'Share of node time', 'Requests/s', 'Limited/s']}
        empty="No client has asked anything."
        rows={clients.map(({ name, nodeTimeRatio, perSecond, limitedPerSecond }) => [
          name,
          <span class="inline-bar">
            <Bar fill={nodeTimeRatio} /> {percent(nodeTimeRatio)}
          </span>,
          amount(perSecond),
          <span class={limitedPerSecond > 0 ? 'alarm' : undefined}>
            {amount(limitedPerSecond)}
          </span>,
        ])}
      />
    </Card>
  );
}
