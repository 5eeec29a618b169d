import { z } from 'zod';
import { UserError } from '../../errors.js';
import { groupBy, type Column, type Host, type Note } from './columns.js';

const series = z.object({
  metric: z.record(z.string(), z.string()),
  values: z.array(z.tuple([z.number(), z.union([z.string(), z.number()])]), {
    error: 'missing, as in an instant query. Ask /api/v1/query_range',
  }),
});

export const rangeQuery = z.object({
  status: z.string(),
  error: z.string().optional(),
  warnings: z.array(z.string()).default([]),
  data: z.object({ result: z.array(series) }).optional(),
});

type Series = z.output<typeof series>;

const HOST_LABELS = ['pod', 'instance', 'host', 'node'];
const NOT_MEASURED = /^(NaN|[-+]Inf)$/;

/** One host for each instance. The answer does not repeat the query, so most series have no name. */
export function readRangeQuery(answer: z.output<typeof rangeQuery>, note: Note): Host[] {
  if (!answer.data || answer.status === 'error') {
    throw new UserError(`Prometheus answered with an error: ${answer.error ?? answer.status}`);
  }
  for (const warning of answer.warnings) note(`Prometheus warned: ${warning}`);
  const hostOf = ({ metric }: Series): string | undefined =>
    HOST_LABELS.map((label) => metric[label]).find(Boolean);
  return groupBy(answer.data.result, hostOf).map(([name, own]) => {
    // Labels that a host's series all share tell none of them apart.
    const first = own[0]!.metric;
    const labels = [...new Set(own.flatMap(({ metric }) => Object.keys(metric)))].filter(
      (label) => label === '__name__' || own.some(({ metric }) => metric[label] !== first[label]),
    );
    return { name, columns: own.map((one) => columnOf(one, labels)) };
  });
}

function columnOf({ metric, values }: Series, labels: readonly string[]): Column {
  const name = labels.flatMap((label) => metric[label] ?? []).join(' ') || 'value';
  return {
    name,
    read() {
      if (metric.__name__?.endsWith('_total')) {
        throw new UserError(`${metric.__name__} is a counter. Query its rate() instead.`);
      }
      return {
        unit: '',
        times: Float64Array.from(values, ([seconds]) => Math.round(1000 * seconds)),
        values: Float64Array.from(values, ([, value]) => {
          if (NOT_MEASURED.test(String(value))) return NaN;
          if (value !== '' && Number.isFinite(Number(value))) return Number(value);
          throw new UserError(`${JSON.stringify(value)} in "${name}" is not a number.`);
        }),
      };
    },
  };
}
