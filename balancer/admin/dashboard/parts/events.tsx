import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeEvent, type FleetEvent } from '../../../../src/events.js';
import { levelOf } from '../../../event-levels.js';
import type { EventGroup, EventPage } from '../../history-routes.js';
import type { Status } from '../../status.js';
import type { Tone } from '../../verdict/verdict.js';
import { moment, spaced } from '../format.js';
import { useQuery, withQuery } from '../hooks/use-query.js';
import { Badge, Empty } from './basics.js';

export interface EventFilter {
  readonly group?: EventGroup;
  readonly pool?: string;
  readonly node?: string;
  readonly text?: string;
  readonly limit: number;
}

const TONES = { info: 'idle', warn: 'warn', error: 'bad' } as const;
const toneOf = (kind: string): Tone => (kind === 'recovered' ? 'good' : TONES[levelOf(kind)]);

/** Pages of the stored timeline. The buttons are given apart, to go above the list where they stay put. */
export function useEvents(
  filter: EventFilter,
  status: Status,
  empty: string,
): { list: JSX.Element; pager: JSX.Element } {
  const first = withQuery('events', { ...filter });
  const [paging, setPaging] = useState({ first, cursors: [] as number[] });
  const cursors = paging.first === first ? paging.cursors : [];
  const path = withQuery('events', { ...filter, before: cursors.at(-1) });
  const { data, error } = useQuery<EventPage>(path, JSON.stringify(status.events[0]));
  const next = data?.next ?? null;
  const turn = (to: number[]): void => setPaging({ first, cursors: to });
  const pager = (
    <div class="choice" role="group" aria-label="Pages of events">
      <button disabled={cursors.length === 0} onClick={() => turn(cursors.slice(0, -1))}>
        Newer
      </button>
      <button disabled={next === null} onClick={() => next !== null && turn([...cursors, next])}>
        Older
      </button>
    </div>
  );
  const events = data?.events ?? (error === undefined ? [] : status.events);
  const list = (
    <>
      {!data && error !== undefined && (
        <Empty>{error.replace(/\.$/, '')}. These are the latest events, unfiltered.</Empty>
      )}
      {data?.events.length === 0 && <Empty>{empty}</Empty>}
      <ol class="events" aria-label="Events, newest first">
        {events.map((event) => (
          <EventItem
            event={event}
            now={status.at}
            showsPool={filter.pool === undefined && status.pools.length > 1}
          />
        ))}
      </ol>
    </>
  );
  return { list, pager };
}

function EventItem({
  event,
  now,
  showsPool,
}: {
  event: FleetEvent;
  now: number;
  showsPool: boolean;
}): JSX.Element {
  const { at, kind, pool, ledger, message } = event;
  const place = [
    showsPool && pool && `pool ${pool}`,
    ledger && !message.includes(ledger) && `ledger ${ledger}`,
  ];
  return (
    <li>
      <time dateTime={new Date(at).toISOString()}>{moment(at, now)}</time>
      <Badge tone={toneOf(kind)}>{spaced(kind)}</Badge>
      <p>
        {describeEvent(event)} <small>{place.filter(Boolean).join(', ')}</small>
      </p>
    </li>
  );
}
