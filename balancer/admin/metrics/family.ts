import { BOUNDS_MS, type Durations } from './durations.js';

export type Labels = Readonly<Record<string, string>>;

/** A value that is null or undefined is unknown, and is left out. */
export type Row = readonly [Labels, number | boolean | null | undefined];

/** One metric in prom-client's JSON form. */
export interface Family {
  readonly name: string;
  readonly help: string;
  readonly type: 'gauge' | 'counter' | 'histogram';
  /** Rows with equal labels are added up. */
  readonly aggregator: 'sum';
  readonly values: readonly { labels: Labels; value: number; metricName?: string }[];
}

const PREFIX = 'chainvane_';

const plain =
  (type: Family['type']) =>
  (name: string, help: string, rows: readonly Row[]): Family => ({
    name: PREFIX + name,
    help,
    type,
    aggregator: 'sum',
    values: rows.flatMap(([labels, value]) =>
      value === null || value === undefined ? [] : [{ labels, value: Number(value) }],
    ),
  });

export const gauge = plain('gauge');
export const counter = plain('counter');

export function histogram(
  name: string,
  help: string,
  rows: readonly (readonly [Labels, Durations])[],
): Family {
  const values = rows.flatMap(([labels, { counts, totalMs }]) => {
    let count = 0;
    const buckets = BOUNDS_MS.map((bound, index) => ({
      metricName: `${PREFIX}${name}_bucket`,
      labels: { ...labels, le: bound === Infinity ? '+Inf' : String(bound / 1000) },
      value: (count += counts[index] ?? 0),
    }));
    return [
      ...buckets,
      { metricName: `${PREFIX}${name}_sum`, labels, value: totalMs / 1000 },
      { metricName: `${PREFIX}${name}_count`, labels, value: count },
    ];
  });
  return { ...plain('histogram')(name, help, []), values };
}
