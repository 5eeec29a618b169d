import { field, type Answer } from '../answer.js';
import type { AnswerPattern } from './options.js';

export function valueAt(json: unknown, place: readonly string[] | undefined): unknown {
  return place?.reduce(field, json);
}

export function textAt(json: unknown, place: readonly string[] | undefined): string | undefined {
  const value = valueAt(json, place);
  const isText = typeof value === 'number' || (typeof value === 'string' && value !== '');
  return isText ? String(value) : undefined;
}

/** Anyone can write an error's words into a block, so a success fits only by its own status. */
export function fits(patterns: readonly AnswerPattern[], answer: Answer): boolean {
  return patterns.some(
    ({ status, contains }) =>
      (status === undefined ? answer.status >= 400 : status === answer.status) &&
      (contains === undefined || answer.body.includes(contains)),
  );
}
