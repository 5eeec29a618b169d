import type { Refusal } from '../../src/chains/refusal.js';
import { serverRefusals } from './refusals.js';

const MAX_DEPTH = 256;
const MAX_VALUES = 250_000;

const byteOf = (character: string): number => character.charCodeAt(0);
const [QUOTE, BACKSLASH, COMMA, SPACE] = [byteOf('"'), byteOf('\\'), byteOf(','), byteOf(' ')];
const [OPEN_LIST, CLOSE_LIST] = [byteOf('['), byteOf(']')];
const [OPEN_OBJECT, CLOSE_OBJECT] = [byteOf('{'), byteOf('}')];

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
    // Large bodies are mostly long strings, which can be skipped natively when nothing is escaped.
    const hasEscapes = chunk.includes(BACKSLASH);
    for (let at = 0; at < chunk.length && state !== 'not-json'; at++) {
      const byte = chunk[at] as number;
      if (state === 'string') {
        if (byte === QUOTE) state = 'between';
        else if (byte === BACKSLASH) state = 'escape';
        else if (!hasEscapes) {
          const end = chunk.indexOf(QUOTE, at);
          at = end < 0 ? chunk.length : end - 1;
        }
      } else if (state === 'escape') state = 'string';
      else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        state = 'between';
        values++;
        if (++depth > MAX_DEPTH) return serverRefusals.tooDeep;
      } else if (state === 'start') {
        // Bytes outside ASCII may be a byte-order mark, which some parsers skip.
        if (byte > SPACE && byte < 0x80) state = 'not-json';
      } else if (byte === QUOTE) state = 'string';
      else if (byte === COMMA) values++;
      else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) depth--;
    }
    this.state = state;
    this.depth = depth;
    this.values = values;
    return values > MAX_VALUES ? serverRefusals.tooWide : undefined;
  }
}
