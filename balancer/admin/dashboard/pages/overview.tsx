import type { JSX } from 'preact';
import { MAIN } from '../../../../src/chains/adapter.js';
import type { PoolStatus } from '../../status.js';
import { amount, latency, percent, whole } from '../format.js';
import { Card, FailedFigure, Figure } from '../parts/basics.js';
import { Clients } from '../parts/clients.js';
import { Conditions } from '../parts/conditions.js';
import { useEvents } from '../parts/events.js';
import { NodeTable } from '../parts/node-table.js';
import type { PageProps } from './page.js';

export function OverviewPage(props: PageProps): JSX.Element {
  const { status, pool } = props;
  const events = useEvents(
    { group: 'fleet', pool: pool.name, limit: 7 },
    status,
    'Nothing has happened yet.',
  );
  return (
    <>
      <div class="summary-row">
        <Figures pool={pool} />
        <Conditions
          conditions={pool.verdict.conditions}
          warnings={status.warnings}
          now={status.at}
        />
      </div>
      <NodeTable {...props} />
      <div class="split">
        <Card title="Latest events">{events.list}</Card>
        <Clients pool={pool} />
      </div>
    </>
  );
}

function Figures({
  pool: { nodes, ledgers, traffic, servedHeight, writes },
}: {
  pool: PoolStatus;
}): JSX.Element {
  const healthy = nodes.filter(({ verdict }) => verdict.tone === 'good').length;
  const agents = nodes.filter(({ agent }) => agent === 'reporting').length;
  const others = ledgers
    .filter(({ name }) => name !== MAIN)
    .map((ledger) => `${ledger.name} at ${whole(ledger.servedHeight)}`);
  const held = `held by ${ledgers.find(({ name }) => name === MAIN)?.holders ?? 0}`;
  return (
    <dl class="card figures">
      <Figure
        title="Requests/s"
        value={amount(traffic.perSecond)}
        note={`${percent(traffic.cachedRatio ?? 0)} cached`}
      />
      <FailedFigure ratio={traffic.failedRatio} />
      <Figure
        title="Median latency"
        value={latency(traffic.medianMs)}
        note={`p99 ${latency(traffic.p99Ms)}`}
      />
      <Figure
        title="Healthy nodes"
        value={`${healthy} / ${nodes.length}`}
        note={`${agents} with an agent`}
      />
      <Figure title="Served height" value={whole(servedHeight)} note={others.join(', ') || held} />
      <Figure
        title="Pending writes"
        value={whole(writes.pending)}
        note={`${whole(writes.lost)} lost`}
      />
    </dl>
  );
}
