import type { JSX } from 'preact';
import type { PoolStatus } from '../../status.js';
import { amount, bytes, percent } from '../format.js';
import { Bar, Card, Table } from './basics.js';

export function Clients({ pool: { clients } }: { pool: PoolStatus }): JSX.Element {
  return (
    <Card title="Clients" note="The last ten seconds">
      <Table
        titles={['Client', 'Node time', 'Req/s', 'Limited', 'Waiting', 'Memory']}
        empty="No client has asked anything."
        rows={clients.map((client) => [
          <span class="line client" title={client.name}>
            {client.name}
          </span>,
          <span class="inline-bar" title={`${client.inFlight} in flight`}>
            <Bar fill={client.nodeTimeRatio} /> {percent(client.nodeTimeRatio)}
          </span>,
          amount(client.perSecond),
          <span class={client.limitedPerSecond > 0 ? 'alarm' : undefined}>
            {percent(client.limitedPerSecond / client.perSecond)}
          </span>,
          client.waiting,
          <span class="line">{bytes(client.memoryBytes)}</span>,
        ])}
      />
    </Card>
  );
}
