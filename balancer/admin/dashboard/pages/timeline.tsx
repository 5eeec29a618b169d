import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { EventGroup } from '../../history-routes.js';
import { Card } from '../parts/basics.js';
import { useEvents } from '../parts/events.js';
import type { PageProps } from './page.js';

const GROUPS: Record<EventGroup, string> = {
  fleet: 'All but denials',
  problems: 'Problems',
  operations: 'Operations',
  anomalies: 'Anomalies',
  integrity: 'Data integrity',
  denials: 'Denials',
  all: 'All events',
};

export function TimelinePage({ status, pool }: PageProps): JSX.Element {
  const [group, setGroup] = useState<EventGroup>('fleet');
  const [node, setNode] = useState('');
  const [text, setText] = useState('');
  const filter = { group, pool: pool.name, node, text: text.trim(), limit: 50 };
  const { list, pager } = useEvents(filter, status, 'No stored event matches.');
  const controls = (
    <>
      <input
        type="search"
        aria-label="Search events"
        placeholder="Search"
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <select
        aria-label="Events shown"
        onChange={(event) => setGroup(event.currentTarget.value as EventGroup)}
      >
        {Object.entries(GROUPS).map(([value, title]) => (
          <option value={value}>{title}</option>
        ))}
      </select>
      <select
        aria-label="Node"
        value={node}
        onChange={(event) => setNode(event.currentTarget.value)}
      >
        <option value="">All nodes</option>
        {pool.nodes.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
      {pager}
    </>
  );
  return (
    <Card title="Timeline" note="All stored history" controls={controls}>
      {list}
    </Card>
  );
}
