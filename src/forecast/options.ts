import { z } from 'zod';
import { UserError } from '../errors.js';
import type { ModelOptions } from './model.js';

/** A whole number, given as such in the config or as text on the command line. */
export function wholeNumber(min: number, max: number): z.ZodCoercedNumber {
  return z.coerce.number().int().min(min).max(max);
}

export function readOptions<Schema extends z.ZodType>(
  schema: Schema,
  options: ModelOptions,
): z.output<Schema> {
  const result = schema.safeParse(options);
  if (result.success) return result.data;
  const { path, message } = result.error.issues[0]!;
  throw new UserError(`forecaster option "${path.join('.')}": ${message}`);
}
