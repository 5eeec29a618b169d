import { open, readdir, stat, type FileHandle } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { streamOf } from '../../src/logs/live/naming.js';
import { EntryReader, type Entry } from '../../src/logs/reading/entry-reader.js';
import { LineSplitter } from '../../src/logs/reading/line-splitter.js';
import type { Bookmark } from './state-file.js';

const CHUNK_BYTES = 65_536;
const HEAD_BYTES = 128;
/** Further behind than this, the tail jumps to the end. */
const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
const TYPICAL_LINE_BYTES = 120;

export interface EntryBatch {
  readonly path: string;
  readonly entries: Entry[];
  /** An estimate of the entries that were jumped over before these. */
  readonly skipped: number;
}

/** One open file, read from some point on. */
class OpenLog {
  private splitter = new LineSplitter();
  private head: Buffer = Buffer.alloc(0);
  private midLine = false;

  constructor(
    readonly path: string,
    readonly handle: FileHandle,
    private readonly reader: EntryReader,
  ) {}

  get bookmark(): Bookmark {
    return { path: this.path, head: this.head.toString('base64'), offset: this.splitter.lineStart };
  }

  /** Moves to `offset`. The start of the file shows its style, which the next few lines may not. */
  async seek(offset: number, head?: string): Promise<void> {
    const start = await this.bytes(0, CHUNK_BYTES);
    this.reader.read(new LineSplitter().push(start));
    this.head = head === undefined ? start.subarray(0, HEAD_BYTES) : Buffer.from(head, 'base64');
    this.splitter = new LineSplitter(offset);
    this.midLine = offset > 0 && (await this.bytes(offset - 1, 1)).toString() !== '\n';
  }

  /** The next chunk's entries, or undefined at the end of the file. */
  async read(): Promise<EntryBatch | undefined> {
    const { size } = await this.handle.stat();
    const backlog = size - this.splitter.position;
    const flooded = backlog > MAX_BACKLOG_BYTES;
    if (flooded) await this.seek(size - CHUNK_BYTES);
    const chunk = await this.bytes(this.splitter.position, CHUNK_BYTES);
    // A truncated file may have grown back past our place, but then it starts differently.
    // That is checked after the chunk is read, since it can happen at any moment.
    const head = await this.bytes(0, HEAD_BYTES);
    if (backlog < 0 || !head.subarray(0, this.head.length).equals(this.head)) {
      await this.seek(0);
      return this.read();
    }
    this.head = head;
    if (chunk.length === 0) return undefined;
    const lines = this.splitter.push(chunk);
    if (this.midLine && lines.shift()) this.midLine = false;
    const skipped = flooded ? Math.round((backlog - CHUNK_BYTES) / TYPICAL_LINE_BYTES) : 0;
    return { path: this.path, entries: this.reader.read(lines), skipped };
  }

  private async bytes(position: number, length: number): Promise<Buffer> {
    const { buffer, bytesRead } = await this.handle.read(
      Buffer.allocUnsafe(length),
      0,
      length,
      position,
    );
    return buffer.subarray(0, bytesRead);
  }
}

/** Follows one log through rotation, truncation and dated names. */
export class Tail {
  private log: OpenLog | undefined;
  private started = false;

  /** `stream` is a path in which `*` stands for a date. */
  constructor(
    readonly stream: string,
    private readonly resumeAt?: Bookmark,
    private readonly ignore: readonly RegExp[] = [],
  ) {}

  get bookmark(): Bookmark | undefined {
    return this.log?.bookmark ?? this.resumeAt;
  }

  /** Undefined when there is nothing new. Throws while the log cannot be opened. */
  async read(): Promise<EntryBatch | undefined> {
    const batch = await this.log?.read();
    if (batch) return batch;
    const atStart = !this.started;
    this.started = true;

    const path = await this.newestFile();
    const stats = await stat(path);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (path === this.log?.path && stats.ino === (await this.log.handle.stat()).ino)
      return undefined;
    // The old file may have got its last entries since the read above.
    const last = await this.log?.read();
    if (last) return last;
    const log = new OpenLog(path, await open(path), new EntryReader(this.ignore));
    await this.close();
    this.log = log;
    // What was written before the first start is history, and nobody knows if it was healthy.
    if (atStart && !this.resumeAt) await log.seek(stats.size);
    else if (atStart && this.resumeAt?.path === path)
      await log.seek(this.resumeAt.offset, this.resumeAt.head);
    return log.read();
  }

  async close(): Promise<void> {
    await this.log?.handle.close();
  }

  private async newestFile(): Promise<string> {
    if (!this.stream.includes('*')) return this.stream;
    const folder = dirname(this.stream);
    const paths = (await readdir(folder)).map((name) => join(folder, name));
    const newest = paths
      .filter((path) => streamOf(path) === this.stream)
      .sort()
      .at(-1);
    if (newest === undefined) throw new Error('no file has a date in place of the *');
    return newest;
  }
}
