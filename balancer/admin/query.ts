import { z } from 'zod';
import { AdminError } from './admin-route.js';

/** Reads a query string, and names the parameter that is wrong. An empty one counts as left out. */
export function parseQuery<Shape extends z.ZodRawShape>(
  query: URLSearchParams,
  shape: Shape,
): z.output<z.ZodObject<Shape>> {
  const given = Object.fromEntries([...query].filter(([, value]) => value !== ''));
  const { data, error } = z.strictObject(shape).safeParse(given);
  if (!error) return data;
  const problems = error.issues.map(({ path, message }) => [...path, message].join(': '));
  throw new AdminError(400, `The query is not valid. ${problems.join('. ')}`);
}

export const pageSize = z.coerce.number().int().min(1).max(500).default(50);

/** NaN unless it is ISO 8601. `Date.parse` alone would take "5" for a month of 2001. */
export function parseIsoTime(text: string): number {
  return /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : NaN;
}
