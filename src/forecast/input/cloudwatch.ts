import { z } from 'zod';
import { groupBy, type Column, type Host, type Note } from './columns.js';
import { readTimes } from './times.js';

/** ISO 8601 from the AWS CLI, and Unix seconds from the API itself. */
const timestamp = z.union([z.string(), z.number()]).transform(String);
/** Best first. A sum or a count of percentages is no percentage, so those two have no unit. */
const STATISTICS = ['Average', 'Maximum', 'Minimum', 'Sum', 'SampleCount'] as const;
/** AWS defines these as percentages, and `get-metric-data` prints no units. */
const PERCENTAGES = /\b(CPU|Memory)Utilization\b/;

export const metricStatistics = z.object({
  Label: z.string().default('value'),
  Datapoints: z.array(
    z
      .object({
        Timestamp: timestamp,
        Unit: z.string().default('None'),
        ExtendedStatistics: z.record(z.string(), z.number()).default({}),
      })
      .and(
        z.looseObject(Object.fromEntries(STATISTICS.map((key) => [key, z.number().optional()]))),
      ),
  ),
});

export const metricData = z.object({
  NextToken: z.string().nullish(),
  MetricDataResults: z.array(
    z
      .object({
        Id: z.string(),
        Label: z.string().optional(),
        Timestamps: z.array(timestamp),
        Values: z.array(z.number()),
      })
      .refine(({ Timestamps, Values }) => Timestamps.length === Values.length, {
        error: 'it has not one value for each timestamp',
      }),
  ),
});

/** The output of `aws cloudwatch get-metric-statistics`. */
export function readStatistics(
  { Label: name, Datapoints: points }: z.output<typeof metricStatistics>,
  note: Note,
): Host[] {
  const [first] = points;
  if (!first) return [];
  const offered = [
    ...STATISTICS.filter((key) => key in first),
    ...Object.keys(first.ExtendedStatistics),
  ];
  const [statistic = 'Average'] = offered;
  if (offered.length > 1 || statistic !== 'Average') note(`read the statistic ${statistic}`);
  const isTotal = statistic === 'Sum' || statistic === 'SampleCount';
  const unit = isTotal ? statistic : ({ Percent: '%', None: '' }[first.Unit] ?? first.Unit);
  const values = points.map((point) => point[statistic] ?? point.ExtendedStatistics[statistic]);
  const stamps = points.map(({ Timestamp }) => Timestamp);
  return [{ columns: [columnOf(name, unit, stamps, values, note)] }];
}

/** The output of `aws cloudwatch get-metric-data`, in which a series may come in several pages. */
export function readMetricData(
  { MetricDataResults: results, NextToken }: z.output<typeof metricData>,
  note: Note,
): Host[] {
  if (NextToken) note('it is one page of a longer answer');
  const series = groupBy(results, ({ Id, Label = Id }) => `${Id} ${Label}`);
  const labels = series.map(([, [first]]) => first!.Label ?? first!.Id);
  const areDistinct = new Set(labels).size === labels.length;
  const columns = series.map(([idAndLabel, pages], index) => {
    const name = areDistinct ? labels[index]! : idAndLabel;
    const stamps = pages.flatMap(({ Timestamps }) => Timestamps);
    const values = pages.flatMap(({ Values }) => Values);
    return columnOf(name, PERCENTAGES.test(name) ? '%' : '', stamps, values, note);
  });
  return columns.length > 0 ? [{ columns }] : [];
}

function columnOf(
  name: string,
  unit: string,
  stamps: readonly string[],
  values: readonly (number | undefined)[],
  note: Note,
): Column {
  const cells = stamps.map((text) => ({ text }));
  return {
    name,
    read: () => ({
      unit,
      times: readTimes(cells, undefined, note),
      values: Float64Array.from(values, (value) => value ?? NaN),
    }),
  };
}
