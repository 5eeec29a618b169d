import { messageOf, UserError } from '../../errors.js';
import type { Level } from './level.js';
import { MAX_LINE_BYTES, type Line } from './line-splitter.js';
import { parseLine, type ParsedLine } from './parse-line.js';

export interface Entry {
  readonly line: number;
  readonly offset: number;
  readonly time?: number;
  readonly level?: Level;
  /** The first line, unwrapped and without its timestamp: what templates are mined from. */
  readonly message: string;
  /** All its lines as written. It grows while continuation lines arrive. */
  text: string;
}

/** After this many lines, the file's style is settled. */
const VOTES = 2000;

export function ignorePatterns(sources: readonly string[] = []): RegExp[] {
  return sources.map((source) => {
    let pattern: RegExp;
    try {
      pattern = new RegExp(source);
    } catch (error) {
      throw new UserError(`A pattern of lines to ignore is not valid. ${messageOf(error)}`);
    }
    if (pattern.test('') && pattern.test('x'))
      throw new UserError(`The pattern /${source}/ would ignore every line.`);
    return pattern;
  });
}

/** Turns one file's lines into entries. */
export class EntryReader {
  private readonly votes = { headed: 0, wrapped: 0, bare: 0 };
  private last: { entry: Entry; parsed: ParsedLine } | undefined;

  /** An entry whose first line matches one of `ignore` is left out. */
  constructor(private readonly ignore: readonly RegExp[] = []) {}

  read(lines: readonly Line[]): Entry[] {
    const written = lines
      .map((line) => ({ line, parsed: parseLine(line.text) }))
      .filter(({ parsed }) => parsed.message !== '');
    const { votes } = this;
    if (votes.headed + votes.wrapped + votes.bare < VOTES) {
      for (const { parsed } of written) {
        if (parsed.headed) votes.headed++;
        else if (!parsed.spilled) votes[parsed.time === undefined ? 'bare' : 'wrapped']++;
      }
    }

    const entries: Entry[] = [];
    for (const { line, parsed } of written) {
      if (this.continues(parsed)) {
        const entry = this.last?.entry;
        if (entry && entry.text.length < MAX_LINE_BYTES) entry.text += `\n${line.text}`;
        continue;
      }
      const entry = this.entryOf(line, parsed);
      this.last = { entry, parsed };
      const matches = (pattern: RegExp): boolean =>
        pattern.test(line.text) || pattern.test(parsed.message);
      if (!this.ignore.some(matches)) entries.push(entry);
    }
    return entries;
  }

  /** Whether most lines have a header or a wrapper. If not, each line is an entry. */
  private get framed(): boolean {
    const { headed, wrapped, bare } = this.votes;
    return headed + wrapped >= Math.max(1, bare);
  }

  private continues({ headed, spilled, time, source, message }: ParsedLine): boolean {
    if (headed || !this.framed) return false;
    // A damaged record among records is an entry of its own.
    if (message.startsWith('{"') && this.last?.entry.text.startsWith('{"') && time === undefined)
      return false;
    if (time === undefined && source === undefined) return true;
    // A wrapper stamps every line, so only what is inside shows where an entry ends.
    const last = this.last?.parsed;
    if (!last || last.source !== source) return false;
    return spilled || (last.headed && this.votes.headed >= this.votes.wrapped);
  }

  private entryOf({ number, offset, text }: Line, { time, level, message }: ParsedLine): Entry {
    if (this.framed) return { line: number, offset, time, level, message, text };
    // Where few lines have a time, what looks like one is part of the message.
    return { line: number, offset, level, message: time === undefined ? message : text, text };
  }
}
