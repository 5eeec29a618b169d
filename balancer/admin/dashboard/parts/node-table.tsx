import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { LOW_RESIDUAL } from '../../../../src/residual-load.js';
import type { RecentLoad } from '../../history-routes.js';
import type { NodeStatus } from '../../status.js';
import { finePercent, latency, percent, spaced, whole } from '../format.js';
import { useHeld } from '../hooks/use-held.js';
import type { PageProps } from '../pages/page.js';
import { Badge, Bar, Card, NodeLink } from './basics.js';
import { DrainButton } from './drain.js';
import { ResidualExplained, Sparkline } from './sparkline.js';

const COLUMNS = {
  name: 'Node',
  state: 'State',
  heights: 'Height and lag',
  share: 'Traffic',
  latency: 'Latency',
  load: 'Residual load, %',
  hours: 'Next hours',
  action: 'Action',
};
const LEDGERS_SHOWN = 2;

const needsAttention = ({ verdict: { tone } }: NodeStatus): boolean =>
  tone === 'warn' || tone === 'bad';

/** Rows keep the config's order and a fixed height, so a button never moves from under the pointer. */
export function NodeTable({ pool: { nodes }, loads, status }: PageProps): JSX.Element {
  const [search, setSearch] = useState('');
  const [troubledOnly, setTroubledOnly] = useState(false);
  const box = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (event.key !== '/' || event.target instanceof HTMLInputElement) return;
      event.preventDefault();
      box.current?.focus();
    };
    addEventListener('keydown', focus);
    return () => removeEventListener('keydown', focus);
  }, []);

  const matching = nodes.filter((node) => {
    const text = `${node.name} ${spaced(node.verdict.state)} ${node.url}`.toLowerCase();
    return text.includes(search.trim().toLowerCase()) && (!troubledOnly || needsAttention(node));
  });
  const held = useHeld(matching, `${String(troubledOnly)} ${search}`);
  const current = new Map(nodes.map((node) => [node.name, node]));
  const total = nodes.reduce((sum, { traffic }) => sum + traffic.perSecond, 0);
  const controls = (
    <>
      <input
        ref={box}
        type="search"
        aria-label="Filter nodes"
        placeholder="Filter nodes ( / )"
        onInput={(event) => setSearch(event.currentTarget.value)}
      />
      <label>
        <input type="checkbox" onChange={(event) => setTroubledOnly(event.currentTarget.checked)} />{' '}
        Needs attention
      </label>
    </>
  );
  const isFiltered = search !== '' || troubledOnly;
  return (
    <Card
      title="Nodes"
      note={isFiltered && `${matching.length} of ${nodes.length} match`}
      controls={controls}
    >
      <table class="nodes" {...held.pointer}>
        <thead>
          <tr>
            {Object.entries(COLUMNS).map(([column, title]) => (
              <th class={column} scope="col">
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {held.value.map((old) => {
            const node = current.get(old.name) ?? old;
            return (
              <NodeRow
                key={node.name}
                node={node}
                share={node.traffic.perSecond / total}
                loads={loads}
                now={status.at}
              />
            );
          })}
        </tbody>
      </table>
      <footer class="key">
        <span class="residual">Last minute</span>
        <span class="forecast dashed">Next 10 s</span>
        <p>
          <ResidualExplained />
        </p>
      </footer>
    </Card>
  );
}

interface RowProps {
  readonly node: NodeStatus;
  readonly share: number;
  readonly loads: RecentLoad;
  readonly now: number;
}

function NodeRow({ node, share, loads, now }: RowProps): JSX.Element {
  const { name, verdict, traffic, residual, forecast, outlook } = node;
  const past = Object.hasOwn(loads, name) ? loads[name] : undefined;
  return (
    <tr data-node={name} data-tone={verdict.tone}>
      <th class="name" scope="row">
        <span class="line">
          <NodeLink name={name} />
        </span>
        <small class="line">
          {node.backup && 'backup · '}
          {node.url.replace(/^\w+:\/\//, '')}
        </small>
      </th>
      <td class="state">
        <Badge tone={verdict.tone}>{spaced(verdict.state)}</Badge>
        <small title={verdict.reason}>
          {needsAttention(node) ? verdict.reason : verdict.reason.replace(`${name} `, '')}
        </small>
      </td>
      <td class="heights">
        <Heights node={node} />
      </td>
      <td class="share">
        {finePercent(share)}
        <Bar fill={share} />
      </td>
      <td class="latency">
        <span class="line">{latency(node.latencyMs)}</span>
        {traffic.failedRatio ? (
          <small class="line alarm">{finePercent(traffic.failedRatio)} failed</small>
        ) : (
          <small class="line">{whole(node.inFlight)} in flight</small>
        )}
      </td>
      <td class="load">
        {node.agent === 'none' && !past?.length ? (
          <small>No agent reports</small>
        ) : (
          <>
            <Sparkline past={past ?? []} forecast={forecast} now={now} />
            <span class="reading">
              <b>{percent(residual)}</b>
              <small class="forecast">→ {percent(forecast.at(-1))}</small>
            </span>
          </>
        )}
      </td>
      <td class="hours">
        <Outlook hours={outlook} />
      </td>
      <td class="action">
        <DrainButton node={node} />
      </td>
    </tr>
  );
}

/** With more ledgers than fit, those in trouble come first. The node's page has them all. */
function Heights({ node }: { node: NodeStatus }): JSX.Element {
  const ledgers = Object.entries(node.ledgers);
  if (ledgers.length > LEDGERS_SHOWN) {
    ledgers.sort(([, a], [, b]) => Number(a.state === 'healthy') - Number(b.state === 'healthy'));
  }
  return (
    <>
      {ledgers.slice(0, LEDGERS_SHOWN).map(([ledger, { height, lag }]) => (
        <div>
          {ledgers.length > 1 && (
            <small class="line" title={ledger}>
              {ledger}
            </small>
          )}
          <span>{whole(height)}</span>
          {!!lag && <small class={lag > 1 ? 'alarm' : undefined}>−{compact.format(lag)}</small>}
        </div>
      ))}
    </>
  );
}

const compact = new Intl.NumberFormat('en', { notation: 'compact' });

function Outlook({ hours }: { hours: readonly number[] }): JSX.Element {
  if (hours.length === 0) return <small title="There is too little history">–</small>;
  const title = `Expected residual load, hour by hour: ${hours.map(percent).join(', ')}`;
  return (
    <div class="columns" role="img" title={title}>
      {hours.map((residual) => (
        <Bar fill={residual} class={residual < LOW_RESIDUAL ? 'alarm' : 'forecast'} />
      ))}
    </div>
  );
}
