import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { formatDuration } from '../../../../src/duration.js';
import type { LoadHistory, Span } from '../../history-routes.js';
import type { NodeStatus, Status } from '../../status.js';
import { amount, latency, moment, percent, spaced, whole } from '../format.js';
import { useQuery } from '../hooks/use-query.js';
import { hrefOf } from '../hooks/use-route.js';
import { ErrorBars } from '../parts/accuracy.js';
import { Badge, Card, Choice, Empty, FailedFigure, Figure, Table } from '../parts/basics.js';
import { Budgets } from '../parts/budgets.js';
import { Conditions } from '../parts/conditions.js';
import { DrainButton } from '../parts/drain.js';
import { useEvents } from '../parts/events.js';
import { LoadChart } from '../parts/load-chart.js';
import { ResidualExplained } from '../parts/sparkline.js';
import type { PageProps } from './page.js';

const SPANS: Record<Span, string> = {
  '5m': '5 min',
  '1h': '1 h',
  '24h': '24 h',
  '7d': '7 d',
  '35d': '35 d',
};
const AHEAD_MS = 30_000;
const STORED_REFRESH_MS = 30_000;

interface Props {
  readonly node: NodeStatus;
  readonly status: Status;
}

export function NodePage({ status, pool, route }: PageProps): JSX.Element {
  const node = pool.nodes.find(({ name }) => name === route.node);
  if (!node)
    return (
      <Card title={route.node ?? 'Node'}>
        <Empty>No pool has a node of this name.</Empty>
      </Card>
    );
  const { name, verdict, url, version, cores, backup, traffic } = node;
  const about = [
    url,
    version && `version ${version}`,
    `${cores} ${cores === 1 ? 'core' : 'cores'}`,
    backup && 'backup',
  ];
  return (
    <>
      <header class="node-head">
        <h2 class="line">{name}</h2>
        <Badge tone={verdict.tone}>{spaced(verdict.state)}</Badge>
        <small class="line">{about.filter(Boolean).join(' · ')}</small>
        <a class="button" href={hrefOf({ page: 'requests', node: name })}>
          Its requests
        </a>
        <DrainButton key={name} node={node} />
      </header>
      <div class="summary-row">
        <dl class="card figures">
          <Figure
            title="CPU"
            value={percent(node.cpu)}
            note={
              node.agent === 'reporting'
                ? `${percent(node.cpuLost)} contention`
                : 'no agent reports'
            }
          />
          <Figure title="Memory" value={percent(node.memory)} note="in use" />
          <Figure
            title="Residual load"
            value={percent(node.residual)}
            note={`${percent(node.forecast.at(-1))} in 10 s`}
          />
          <Figure
            title="Requests/s"
            value={amount(traffic.perSecond)}
            note={`${whole(node.requests)} in all`}
          />
          <FailedFigure ratio={traffic.failedRatio} />
          <Figure
            title="Latency"
            value={latency(node.latencyMs)}
            note={`${whole(node.inFlight)} in flight`}
          />
        </dl>
        <Conditions conditions={verdict.conditions} now={status.at} />
      </div>
      <Load node={node} status={status} />
      <div class="split">
        <div class="stack">
          <History node={node} status={status} />
          <Findings node={node} status={status} />
        </div>
        <div class="stack">
          <Ledgers node={node} status={status} />
          <Capabilities node={node} status={status} />
          {node.budget && <Budgets nodes={[node]} />}
          <Forecast node={node} status={status} />
        </div>
      </div>
    </>
  );
}

function Load({ node, status: { at } }: Props): JSX.Element {
  const [span, setSpan] = useState<Span>('5m');
  const isLive = span === '5m';
  const path = `nodes/${encodeURIComponent(node.name)}/load?span=${span}`;
  const { data, error } = useQuery<LoadHistory>(
    path,
    isLive ? at : Math.floor(at / STORED_REFRESH_MS),
  );
  const step = data && (data.stepMs > 1000 ? 'Five-minute means' : 'One sample a second');
  return (
    <Card
      title="Load"
      note={error ?? (data?.points.length === 0 ? 'Nothing is stored for this time' : step)}
      controls={<Choice label="Time shown" options={SPANS} value={span} onChoose={setSpan} />}
    >
      <LoadChart
        history={data}
        forecast={isLive ? node.forecast : []}
        stalls={isLive ? node.stalls : []}
        now={at}
        until={isLive ? at + AHEAD_MS : at}
      />
      <footer class="key">
        <p>
          <ResidualExplained />
        </p>
      </footer>
    </Card>
  );
}

function History({ node, status }: Props): JSX.Element {
  const { list, pager } = useEvents(
    { node: node.name, limit: 15 },
    status,
    'Nothing has happened to it.',
  );
  return (
    <Card title="History" controls={pager}>
      {list}
    </Card>
  );
}

function Ledgers({ node }: Props): JSX.Element {
  return (
    <Card title="Ledgers" note="By the latest probe">
      <Table
        titles={['Ledger', 'Height', 'State']}
        empty=""
        rows={Object.entries(node.ledgers).map(([ledger, { height, reason }]) => [
          ledger,
          whole(height),
          reason,
        ])}
      />
    </Card>
  );
}

function Capabilities({ node }: Props): JSX.Element {
  return (
    <Card title="Capabilities">
      <Table
        titles={['The node', 'Known from']}
        empty="It is not known to lack, prune or cap anything."
        rows={node.capabilities.map(({ description, source }) => [
          description,
          source === 'config' ? 'the config' : 'a probe',
        ])}
      />
    </Card>
  );
}

function Forecast({ node: { stalls, accuracy, forecaster }, status: { at } }: Props): JSX.Element {
  return (
    <Card title="Foreseen stalls" note={forecaster && `Routed by ${forecaster}`}>
      <Table
        titles={['Starts', 'Lasts', 'Takes', 'Repeats']}
        empty="None is foreseen."
        rows={stalls.map(({ from, to, depth, period }) => [
          from > at ? `in ${latency(from - at)}` : 'now',
          latency(to - from),
          `${percent(depth)} of the host`,
          period === undefined ? '–' : `every ${formatDuration(period)}`,
        ])}
      />
      {accuracy && (
        <div class="part">
          <ErrorBars model="The forecaster" {...accuracy} />
        </div>
      )}
    </Card>
  );
}

function Findings({ node: { anomalies, notes, penalty }, status }: Props): JSX.Element {
  return (
    <Card
      title="Anomalies and notes"
      note={penalty > 0 && `It loses ${percent(penalty)} of its traffic`}
    >
      {anomalies.length + notes.length === 0 && (
        <Empty>The health modules have nothing to say.</Empty>
      )}
      {anomalies.map(({ at, kind, message }) => (
        <p class="part">
          <Badge tone="warn">{spaced(kind)}</Badge> {message} <small>{moment(at, status.at)}</small>
        </p>
      ))}
      {notes.map((note) => (
        <p class="part">{note}</p>
      ))}
    </Card>
  );
}
