import type { JSX } from 'preact';
import { formatDuration } from '../../../../src/duration.js';
import type { WritesReport } from '../../write-routes.js';
import { whole } from '../format.js';
import { useHeld } from '../hooks/use-held.js';
import { useQuery, withQuery } from '../hooks/use-query.js';
import { hrefOf } from '../hooks/use-route.js';
import { Badge, Card, Figure, Table } from '../parts/basics.js';
import { useEvents } from '../parts/events.js';
import type { PageProps } from './page.js';

const ROWS_SHOWN = 100;
/** A long list is dear for the balancer to make. */
const LONG_LIST_REFRESH_MS = 10_000;

export function WritesPage({ status, pool }: PageProps): JSX.Element {
  const { pending, lost, confirmed, resent } = pool.writes;
  const path = withQuery('writes', { pool: pool.name, limit: ROWS_SHOWN });
  const version = pending > ROWS_SHOWN ? Math.floor(status.at / LONG_LIST_REFRESH_MS) : status.at;
  const { data, error } = useQuery<WritesReport>(path, version);
  const held = useHeld(data?.writes, path);
  const writes = (held.value ?? []).toSorted(
    (a, b) => Number(b.state === 'lost') - Number(a.state === 'lost'),
  );
  const events = useEvents(
    { group: 'integrity', pool: pool.name, limit: 20 },
    status,
    'The stored history holds no disagreement, and no lost write or block.',
  );
  const writers = pool.ledgers.map(
    ({ name, writers: names }) => `${names.join(', ') || 'any node'} for ${name}`,
  );
  return (
    <>
      <dl class="card figures four">
        <Figure title="Pending" value={whole(pending)} note="not in a block yet" />
        <Figure
          title="Lost"
          value={whole(lost)}
          note="since the start"
          tone={lost > 0 ? 'bad' : undefined}
        />
        <Figure title="Confirmed" value={whole(confirmed)} note="since the start" />
        <Figure title="Sent again" value={whole(resent)} note="overdue or dropped" />
      </dl>
      <Card
        title="Lost and pending writes"
        note={error ?? `Writers: ${writers.join('; ')}`}
        class="writes"
      >
        <div {...held.pointer}>
          <Table
            titles={[
              'State',
              'Age',
              'Transaction',
              'Ledger',
              'Client',
              'Request',
              'Resends',
              'Why',
            ]}
            empty="Every acknowledged write is in a served block."
            rows={writes.map((write) => [
              <Badge tone={write.state === 'lost' ? 'bad' : 'idle'}>{write.state}</Badge>,
              formatDuration(Math.max(1000, status.at - write.acknowledgedAt)),
              <code class="line transaction" title={write.transaction}>
                {write.transaction}
              </code>,
              write.ledger,
              write.client ?? '–',
              <a href={hrefOf({ page: 'requests', pool: pool.name, id: write.requestId })}>
                {write.requestId}
              </a>,
              write.resends,
              write.reason,
            ])}
          />
        </div>
      </Card>
      <Card title="Disagreements and losses" controls={events.pager}>
        {events.list}
      </Card>
    </>
  );
}
