import type { Fleet } from '../../consensus/fleet.js';
import { isTransportFailure } from '../attempt-results.js';
import { counter, histogram, type Family, type Labels, type Row } from './family.js';
import type { PoolTraffic, Tally, Traffic } from './traffic.js';

const rowsOf = (tally: Tally, labelsOf: (name: string) => Labels): Row[] =>
  [...tally].map(([name, { count }]) => [labelsOf(name), count]);

/** What clients asked, and what was sent to each node. */
export function trafficFamilies(fleets: readonly Fleet[], traffic: Traffic): Family[] {
  const names = fleets.map(({ name }) => name);
  const perPool = <Value>(read: (pool: PoolTraffic) => Value): [Labels, Value][] =>
    names.map((pool) => [{ pool }, read(traffic.pool(pool))]);
  const nodes = fleets.flatMap(({ name: pool, nodes }) =>
    nodes.map(({ name: node }) => ({ labels: { pool, node }, counted: traffic.node(node) })),
  );
  return [
    counter(
      'requests_total',
      'Finished requests. Each call of a batch counts as one.',
      [...names, ''].flatMap((pool) =>
        [...traffic.pool(pool).routes].flatMap(([route, outcomes]) =>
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
      names.flatMap((pool) => rowsOf(traffic.pool(pool).sources, (source) => ({ pool, source }))),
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
