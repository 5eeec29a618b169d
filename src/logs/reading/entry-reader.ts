import { MAX_LINE_BYTES, type Line } from './line-splitter.js';
import { parseLine } from './parse-line.js';

export interface Entry {
  readonly line: number;
  readonly offset: number;
  readonly time?: number;
  /** The first line without its timestamp: what templates are mined from. */
  readonly message: string;
  /** All its lines as written. It grows while continuation lines arrive. */
  text: string;
}

/** After this many lines, whether the file has timestamps is settled. */
const VOTES = 2000;
/** Objects and stack traces spill onto such lines, which say nothing about the file's style. */
const SPILLED = /^[\s)\]}]/;

/** Turns one file's lines into entries. */
export class EntryReader {
  private stamped = 0;
  private bare = 0;
  private last: Entry | undefined;

  read(lines: readonly Line[]): Entry[] {
    const written = lines.filter(({ text }) => text !== '');
    const parsed = written.map(({ text }) => parseLine(text));
    if (this.stamped + this.bare < VOTES) {
      parsed.forEach(({ time }, i) => {
        if (time !== undefined) this.stamped++;
        else if (!SPILLED.test(written[i]!.text)) this.bare++;
      });
    }
    const timed = this.stamped > 0 && this.stamped >= this.bare;

    const entries: Entry[] = [];
    parsed.forEach(({ time, message }, i) => {
      const { text, number, offset } = written[i]!;
      if (!timed) {
        // Here, what looks like a time is part of the message.
        entries.push({ line: number, offset, message: time === undefined ? message : text, text });
      } else if (time !== undefined) {
        this.last = { line: number, offset, time, message, text };
        entries.push(this.last);
      } else if (this.last && this.last.text.length < MAX_LINE_BYTES) {
        this.last.text += `\n${text}`;
      }
    });
    return entries;
  }
}
