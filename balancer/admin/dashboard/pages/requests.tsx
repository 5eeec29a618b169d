import type { JSX, TargetedEvent } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Explanation } from '../../explain.js';
import type { RequestList } from '../../request-routes.js';
import type { RequestFilter } from '../../traffic/request-log.js';
import { latency, moment, spaced } from '../format.js';
import { useHeld } from '../hooks/use-held.js';
import { useQuery, withQuery } from '../hooks/use-query.js';
import { hrefOf } from '../hooks/use-route.js';
import { Card, Choice, Empty } from '../parts/basics.js';
import { Explained, ResultBadge } from '../parts/explanation.js';
import type { PageProps } from './page.js';

const FILTERS: Record<RequestFilter, string> = { all: 'All', slow: 'Slow', failed: 'Failed' };

export function RequestsPage({ status, pool, route }: PageProps): JSX.Element {
  const [show, setShow] = useState<RequestFilter>('all');
  const path = withQuery('requests', { pool: pool.name, node: route.node, show });
  const { data, error } = useQuery<RequestList>(path, status.at);
  const held = useHeld(data?.requests, path);
  // On a phone the explanation is above the list, where it could open out of sight.
  useEffect(() => {
    if (route.id !== undefined)
      document.querySelector('.explain')?.scrollIntoView({ block: 'nearest' });
  }, [route.id]);
  const submit = (event: TargetedEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const id = (new FormData(event.currentTarget).get('id') as string).trim();
    location.hash = hrefOf({ ...route, id });
  };
  return (
    <div class="split">
      <Card
        title={route.node === undefined ? 'Recent requests' : `Requests sent to ${route.node}`}
        note={held.isHeld ? 'Held while you point at it' : 'Live'}
        controls={
          <Choice label="Requests shown" options={FILTERS} value={show} onChoose={setShow} />
        }
      >
        {error !== undefined && <Empty>{error}</Empty>}
        <ol class="requests" {...held.pointer}>
          {held.value?.map((request) => (
            <li>
              <a
                href={hrefOf({ ...route, id: request.id })}
                aria-current={request.id === route.id}
                title={request.summary}
              >
                <time>{moment(request.at, status.at)}</time>
                <ResultBadge request={request} />
                <code class="line">
                  {request.route} {pool.ledgers.length > 1 && <small>{request.ledger}</small>}
                </code>
                <small class="line">
                  {request.outcome === 'good'
                    ? request.source === 'node'
                      ? request.node
                      : request.source
                    : spaced(request.outcome)}
                </small>
                <span>{latency(request.ms)}</span>
              </a>
            </li>
          ))}
        </ol>
        {held.value?.length === 0 && (
          <Empty>There are no {show === 'all' ? '' : show} requests to show.</Empty>
        )}
      </Card>
      <Card title="Explain a request" class="explain">
        <form class="part" onSubmit={submit}>
          <input
            key={route.id}
            name="id"
            aria-label="Request id"
            placeholder="x-request-id"
            defaultValue={route.id}
            autocomplete="off"
            required
          />
          <button class="primary">Explain</button>
        </form>
        {route.id === undefined ? (
          <Empty>Choose a request, or paste the x-request-id header of a reply.</Empty>
        ) : (
          <Lookup id={route.id} now={status.at} />
        )}
      </Card>
    </div>
  );
}

function Lookup({ id, now }: { id: string; now: number }): JSX.Element {
  const [settled, setSettled] = useState<{ id: string; at: number }>();
  const version = settled?.id === id ? settled.at : now;
  const { data, error } = useQuery<Explanation>(`requests/${encodeURIComponent(id)}`, version);
  // Only a request that is still under way is worth asking about again.
  if (settled?.id !== id && (error ?? data) && data?.outcome !== 'under-way')
    setSettled({ id, at: now });
  if (!data) return <Empty>{error}</Empty>;
  return (
    <div class="part">
      <Explained request={data} />
    </div>
  );
}
