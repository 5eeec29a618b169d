import { readFileSync } from 'node:fs';
import { basename, isAbsolute } from 'node:path';
import { messageOf } from '../errors.js';

/** A module returned something that it should not have, under `key`. */
export class AnswerError extends Error {
  constructor(
    readonly key: string,
    message: string,
  ) {
    super(message);
  }
}

/** Why a module failed, with the line of its file where that can be told. */
export function describeFailure(error: unknown, source: string): string {
  const line = isAbsolute(source) ? lineOf(error, source) : undefined;
  return `${line ? `${basename(source)}:${line}: ` : ''}${messageOf(error)}`;
}

function lineOf(error: unknown, source: string): number | undefined {
  // The error has crossed from another thread, which keeps its fields but not its class.
  const { stack = '', key } = Object(error) as Partial<AnswerError>;
  if (typeof key === 'string') return lineThatNames(key, source);
  const name = basename(source);
  const place = stack.split(`/${name}:`)[1] ?? stack.split(`/${encodeURI(name)}:`)[1];
  return parseInt(place ?? '') || undefined;
}

/** A returned value has no stack, so the last line of code that names its key stands in. */
function lineThatNames(key: string, source: string): number | undefined {
  try {
    const lines = readFileSync(source, 'utf8').split('\n');
    const words = (line: string): string[] => line.replace(/^\s*\/?\*.*|\/\/.*/, '').split(/\W+/);
    return lines.findLastIndex((line) => words(line).includes(key)) + 1 || undefined;
  } catch {
    return undefined;
  }
}
