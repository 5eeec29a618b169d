import { z } from 'zod';
import { field } from '../chains/answer.js';
import type { ConfigProblem } from './cross-checks.js';
import { suggest } from './suggest.js';

const EXPECTED: Record<string, string> = {
  object: 'a group of keys',
  record: 'a group of keys',
  array: 'a list',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  string: 'text: put it in quotes',
};

/** Words a schema's complaint for the person who wrote `input`. Secrets are never quoted. */
export function explainIssue(
  issue: z.core.$ZodIssue,
  schema: z.ZodType,
  input: unknown,
): ConfigProblem[] {
  const { path } = issue;
  const value = path.reduce<unknown>((parent, key) => field(parent, String(key)), input);
  if (issue.code === 'unrecognized_keys') {
    const known = choicesAt(z.toJSONSchema(schema, { io: 'input' }), path).flatMap((part) =>
      Object.keys(field(part, 'properties') ?? {}),
    );
    const advice = (key: string): string => suggest(key, [...new Set(known)]);
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown key. ${advice(key)}`,
    }));
  }
  const choices = field(issue, 'values') ?? field(issue, 'options');
  if (Array.isArray(choices)) {
    const written = typeof value === 'string' ? value : '';
    const fault = value === undefined ? 'is missing' : `cannot be ${JSON.stringify(value)}`;
    return [{ path, message: `${fault}. ${suggest(written, choices.map(String))}` }];
  }
  if (value === undefined) return [{ path, message: 'is missing: add it' }];
  const expected = issue.code === 'invalid_type' && issue.message.startsWith('Invalid input');
  const message = expected
    ? `must be ${EXPECTED[issue.expected] ?? issue.expected}`
    : issue.message;
  return [{ path, message }];
}

/** The parts of a JSON Schema that may describe the value at `path`. */
function choicesAt(schema: unknown, path: readonly PropertyKey[]): unknown[] {
  const variants = field(schema, 'oneOf') ?? field(schema, 'anyOf');
  if (Array.isArray(variants)) return variants.flatMap((variant) => choicesAt(variant, path));
  const [key, ...rest] = path;
  if (key === undefined) return [schema];
  const child =
    field(field(schema, 'properties'), String(key)) ??
    field(schema, 'items') ??
    field(schema, 'additionalProperties');
  return child ? choicesAt(child, rest) : [];
}
