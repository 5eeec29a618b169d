/** Bytes of a line beyond this are ignored. */
export const MAX_LINE_BYTES = 16_384;

const NEWLINE = 10;
const NOTHING = Buffer.alloc(0);

export interface Line {
  readonly text: string;
  /** Counted from 1, from where reading began. */
  readonly number: number;
  readonly offset: number;
}

/** Cuts a stream of bytes into lines, in bounded memory, and keeps their byte offsets. */
export class LineSplitter {
  private unfinished = NOTHING;
  private count = 0;
  /** Offset of the first byte that is not part of a finished line. */
  lineStart: number;

  /** `position` is the offset of the next byte to be pushed. */
  constructor(
    public position = 0,
    private readonly lineEnd = NEWLINE,
  ) {
    this.lineStart = position;
  }

  push(chunk: Buffer): Line[] {
    const lines: Line[] = [];
    let start = 0;
    for (let end; (end = chunk.indexOf(this.lineEnd, start)) >= 0; start = end + 1) {
      if (this.unfinished.length > 0) {
        this.keep(chunk.subarray(start, end));
        lines.push(...this.end());
      } else {
        lines.push(this.line(chunk.toString('utf8', start, Math.min(end, start + MAX_LINE_BYTES))));
      }
      this.lineStart = this.position + end + 1;
    }
    this.keep(chunk.subarray(start));
    this.position += chunk.length;
    return lines;
  }

  /** The last line, when no newline follows it. */
  end(): Line[] {
    const rest = this.unfinished;
    this.unfinished = NOTHING;
    return rest.length > 0 ? [this.line(rest.toString())] : [];
  }

  private keep(bytes: Buffer): void {
    const length = Math.min(MAX_LINE_BYTES, this.unfinished.length + bytes.length);
    this.unfinished = Buffer.concat([this.unfinished, bytes], length);
  }

  private line(raw: string): Line {
    const text = raw.charCodeAt(0) === 0xfeff ? raw.slice(1) : raw;
    return { text: text.trimEnd(), number: ++this.count, offset: this.lineStart };
  }
}
