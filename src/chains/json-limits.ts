import type { Refusal } from './refusal.js';

/** Far above real requests: a full batch of contract calls holds about 10,000 values. */
export const MAX_DEPTH = 256;
const MAX_VALUES = 250_000;

export const TOO_COMPLEX = 'too-complex';
const tooComplex = (message: string): Refusal => ({ code: TOO_COMPLEX, status: 413, message });
const TOO_DEEP = tooComplex(`The JSON body is nested too deeply: the limit is ${MAX_DEPTH} levels`);
const TOO_WIDE = tooComplex(`The JSON body has too many values: the limit is ${MAX_VALUES}`);

const byteOf = (character: string): number => character.charCodeAt(0);
const [QUOTE, BACKSLASH, COMMA, SPACE] = [byteOf('"'), byteOf('\\'), byteOf(','), byteOf(' ')];
const [OPEN_LIST, CLOSE_LIST] = [byteOf('['), byteOf(']')];
const [OPEN_OBJECT, CLOSE_OBJECT] = [byteOf('{'), byteOf('}')];
/** A native search costs as much as stepping over about this many bytes. */
const LONG_STRING_BYTES = 80;

/** Checks a body that is already whole. */
export function checkJsonLimits(body: Buffer): Refusal | undefined {
  return body.length > MAX_DEPTH ? new JsonLimits().check(body) : undefined;
}

/**
 * Measures JSON as it arrives, because parsing a few megabytes of `[[[` or `{},{},` costs seconds
 * and a hundred times their size. Whether it is valid is for the adapter to say.
 */
export class JsonLimits {
  private state: 'start' | 'between' | 'string' | 'escape' | 'not-json' = 'start';
  private depth = 0;
  private values = 0;

  check(chunk: Buffer): Refusal | undefined {
    let { state, depth, values } = this;
    let stringStart = 0;
    for (let at = 0; at < chunk.length && state !== 'not-json'; at++) {
      const byte = chunk[at] as number;
      if (state === 'string') {
        if (byte === QUOTE) state = 'between';
        else if (byte === BACKSLASH) state = 'escape';
        else if (at - stringStart === LONG_STRING_BYTES) at = nextQuoteOrEscape(chunk, at) - 1;
      } else if (state === 'escape') state = 'string';
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        state = 'between';
        if (++depth > MAX_DEPTH) return TOO_DEEP;
        if (++values > MAX_VALUES) return TOO_WIDE;
      } else if (state === 'start') {
        // Bytes outside ASCII may be a byte-order mark, which some parsers skip.
        if (byte > SPACE && byte < 0x80) state = 'not-json';
      } else if (byte === QUOTE) {
        state = 'string';
        stringStart = at;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
      else if (byte === COMMA && ++values > MAX_VALUES) return TOO_WIDE;
    }
    this.state = state;
    this.depth = depth;
    this.values = values;
    return undefined;
  }
}

/** Skips to the next quote, or to the backslashes just before it, which may escape it. */
function nextQuoteOrEscape(chunk: Buffer, from: number): number {
  let end = chunk.indexOf(QUOTE, from);
  if (end < 0) end = chunk.length;
  while (chunk[end - 1] === BACKSLASH) end--;
  return end;
}
