import type { Metric } from 'prom-client';
import type { PoolStatus } from '../status.js';
import type { ClientTotals } from '../traffic/client-shares.js';
import { isTransportFailure } from '../traffic/outcomes.js';
import type { PoolTraffic, Tally, Traffic } from '../traffic/traffic.js';
import { counter, histogram, type Labels, type Row } from './collectors.js';

const rowsOf = (tally: Tally, labelsOf: (name: string) => Labels): Row[] =>
  [...tally].map(([name, { count }]) => [labelsOf(name), count]);

/** What clients asked, and what was sent to each node. */
export function trafficMetrics(pools: readonly PoolStatus[], traffic: Traffic): Metric[] {
  const names = pools.map(({ name }) => name);
  const perPool = <Value>(read: (pool: PoolTraffic) => Value): [Labels, Value][] =>
    names.map((pool) => [{ pool }, read(traffic.pools.of(pool))]);
  const nodes = pools.flatMap(({ name: pool, nodes }) =>
    nodes.map(({ name: node }) => ({ labels: { pool, node }, counted: traffic.nodes.of(node) })),
  );
  const perClient = (read: (totals: ClientTotals) => number): Row[] =>
    names.flatMap((pool) =>
      [...traffic.pools.of(pool).clients.named].map(([client, totals]): Row => [
        { pool, client },
        read(totals),
      ]),
    );
  return [
    counter(
      'requests_total',
      'Finished requests. Each call of a batch counts as one.',
      [...names, ''].flatMap((pool) =>
        [...traffic.pools.of(pool).routes].flatMap(([route, outcomes]) =>
          rowsOf(outcomes, (outcome) => ({ pool, route, outcome })),
        ),
      ),
    ),
    counter(
      'request_failures_total',
      'Requests that failed through no fault of the caller.',
      perPool((pool) => pool.failures),
    ),
    counter(
      'replies_total',
      'Finished requests, by where the reply came from.',
      names.flatMap((pool) =>
        rowsOf(traffic.pools.of(pool).sources, (source) => ({ pool, source })),
      ),
    ),
    histogram(
      'request_duration_seconds',
      'Time from arrival to the end of the reply, without long polls.',
      perPool((pool) => pool.durations),
    ),
    counter(
      'retries_total',
      'Attempts that followed an unusable one.',
      perPool((pool) => pool.retries),
    ),
    counter(
      'hedges_total',
      'Attempts sent beside a slow one.',
      perPool((pool) => pool.hedges),
    ),
    counter(
      'client_requests_total',
      'Finished requests of a named client.',
      perClient(({ requests }) => requests),
    ),
    counter(
      'client_limited_total',
      'Those refused for being over its rate limit or its share.',
      perClient(({ limited }) => limited),
    ),
    counter(
      'client_node_seconds_total',
      'Time that nodes spent on its requests.',
      perClient(({ nodeMs }) => nodeMs / 1000),
    ),
    counter(
      'node_attempts_total',
      'Requests sent to the node, by result.',
      nodes.flatMap(({ labels, counted }) =>
        rowsOf(counted.results, (result) => ({
          ...labels,
          result: isTransportFailure(result) ? 'no-answer' : result,
        })),
      ),
    ),
    histogram(
      'node_attempt_duration_seconds',
      'Time that the node took, without long polls.',
      nodes.map(({ labels, counted }) => [labels, counted.durations]),
    ),
  ];
}
