import { Counter, Gauge, type Metric } from 'prom-client';
import { BOUNDS_MS, type Durations } from '../traffic/durations.js';

export type Labels = Readonly<Record<string, string>>;

/** A value that is null or undefined is unknown, and is left out. */
export type Row = readonly [Labels, number | boolean | null | undefined];

const PREFIX = 'chainvane_';

const filled =
  (Collector: typeof Counter | typeof Gauge) =>
  (name: string, help: string, rows: readonly Row[]): Metric => {
    const labelNames = Object.keys(rows[0]?.[0] ?? { none: '' });
    const metric = new Collector({ name: PREFIX + name, help, labelNames, registers: [] });
    for (const [labels, value] of rows) {
      if (value !== null && value !== undefined) metric.inc(labels, Number(value));
    }
    return metric;
  };

export const gauge = filled(Gauge);
export const counter = filled(Counter);

/**
 * prom-client's own histogram takes values only one by one, and hashes their labels each time,
 * which is too dear on the request path. A registry takes any collector with a `get`.
 */
export function histogram(
  shortName: string,
  help: string,
  rows: readonly (readonly [Labels, Durations])[],
): Metric {
  const name = PREFIX + shortName;
  const values = rows.flatMap(([labels, { counts, totalMs }]) => {
    let count = 0;
    const buckets = BOUNDS_MS.map((bound, index) => ({
      metricName: `${name}_bucket`,
      labels: { ...labels, le: bound === Infinity ? '+Inf' : String(bound / 1000) },
      value: (count += counts[index] ?? 0),
    }));
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: totalMs / 1000 },
      { metricName: `${name}_count`, labels, value: count },
    ];
  });
  return { name, get: () => ({ name, help, type: 'histogram', values }) } as unknown as Metric;
}
