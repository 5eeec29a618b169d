import type { FleetEvent } from '../../../src/events.js';
import { STATE_TONES, type Tone } from './condition.js';
import { byId, el, setChildren } from './dom.js';
import { timeOfDay } from './format.js';

const TONES = new Map<string, Tone>([
  ...Object.entries(STATE_TONES),
  ['recovered', 'good'],
  ...['anomaly', 'reorg', 'reset', 'agent-refused', 'module'].map(
    (kind) => [kind, 'warn'] as const,
  ),
  ...['rollback', 'abandoned', 'reload-failed', 'storage'].map((kind) => [kind, 'bad'] as const),
]);

const isProblem = ({ kind }: FleetEvent): boolean =>
  ['warn', 'bad'].includes(TONES.get(kind) ?? '');

const GROUPS: Record<string, (event: FleetEvent) => boolean> = {
  'All events': () => true,
  Problems: isProblem,
  Anomalies: ({ kind }) => kind === 'anomaly',
  Operations: ({ kind }) => /drain|reload|reset|mark-normal/.test(kind),
};

const list = byId('timeline', HTMLElement);
const group = byId('event-group', HTMLSelectElement);

export function watchTimeline(onChange: () => void): void {
  group.append(...Object.keys(GROUPS).map((name) => el('option', {}, name)));
  group.onchange = onChange;
}

export function showTimeline(events: readonly FleetEvent[], now: number): void {
  const today = new Date(now).toDateString();
  const items = events
    .filter((event) => GROUPS[group.value]?.(event))
    .map(({ at, kind, message, pool, ledger, node }) => {
      const date = new Date(at);
      const day = date.toDateString() === today ? '' : `${date.toLocaleDateString()} `;
      const place = [pool && `pool ${pool}`, ledger && `ledger ${ledger}`];
      const subject = node === undefined || message.startsWith(`${node} `) ? '' : `${node}: `;
      return el(
        'li',
        { 'data-tone': TONES.get(kind) ?? 'idle' },
        el('time', { datetime: date.toISOString() }, day + timeOfDay(at)),
        el('span', { class: 'badge' }, kind.replace('-', ' ')),
        el('p', {}, `${subject}${message} `, el('small', {}, place.filter(Boolean).join(', '))),
      );
    });
  setChildren(list, items);
}
