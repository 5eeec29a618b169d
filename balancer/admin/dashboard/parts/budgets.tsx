import type { JSX } from 'preact';
import type { NodeStatus } from '../../status.js';
import { BUDGET_WARNING } from '../../verdict/node-symptoms.js';
import { percent, whole } from '../format.js';
import { Bar, Card, NodeLink, Table } from './basics.js';

export function Budgets({ nodes }: { nodes: readonly NodeStatus[] }): JSX.Element {
  const rows = nodes.flatMap(({ name, budget }) => {
    if (!budget) return [];
    const { spentToday, perDay, perSecond } = budget;
    const used = perDay === null ? null : spentToday / perDay;
    const meter = used !== null && (
      <span class="inline-bar">
        <Bar fill={used} class={used >= BUDGET_WARNING ? 'alarm' : ''} /> {percent(used)}
      </span>
    );
    return [[<NodeLink name={name} />, meter, whole(spentToday), whole(perDay), whole(perSecond)]];
  });
  return (
    <Card title="Request budgets" note="Since midnight UTC, with probes">
      <Table
        titles={['Node', 'Used', 'Sent', 'A day', 'A second']}
        empty="No node has a budget."
        rows={rows}
      />
    </Card>
  );
}
