import { createReadStream } from 'node:fs';
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, UserError } from '../../errors.js';
import { EntryReader, ignorePatterns, type Entry } from './entry-reader.js';
import { LineSplitter, type Line } from './line-splitter.js';

/** Told how many more bytes of the file, as stored, have been read. */
export type OnBytes = (bytes: number) => void;

export interface ReadOptions {
  /** Entries that match one of these regular expressions are left out. */
  readonly ignore?: readonly string[];
  readonly onBytes?: OnBytes;
}

/** Lines seen before deciding whether the file has timestamps. */
const FIRST_BATCH_LINES = 5000;
const RETURN = 13;

/** Streams a log's entries in batches. A name that ends in `.gz` is decompressed. */
export async function* readEntries(
  file: string,
  { ignore, onBytes }: ReadOptions = {},
): AsyncGenerator<Entry[]> {
  let splitter: LineSplitter | undefined;
  const reader = new EntryReader(ignorePatterns(ignore));
  let lines: Line[] = [];
  let held: Entry[] = [];
  for await (const chunk of readChunks(file, onBytes)) {
    splitter ??= splitterFor(file, chunk);
    lines = lines.concat(splitter.push(chunk));
    if ((lines.at(-1)?.number ?? 0) < FIRST_BATCH_LINES) continue;
    const entries = held.concat(reader.read(lines));
    lines = [];
    // The last entry may go on in the next chunk.
    held = entries.splice(-1);
    yield entries;
  }
  yield held.concat(reader.read(lines.concat(splitter?.end() ?? [])));
}

function splitterFor(file: string, start: Buffer): LineSplitter {
  if (start.subarray(0, 16).includes(0) && start[0] !== 0) {
    throw new UserError(
      `${file} is not UTF-8 text. Convert it if it is UTF-16, or name it *.gz if it is gzip.`,
    );
  }
  const hasOnlyReturns = start.includes(RETURN) && !start.includes('\n');
  return new LineSplitter(0, hasOnlyReturns ? RETURN : undefined);
}

async function* readChunks(file: string, onBytes?: OnBytes): AsyncGenerator<Buffer> {
  const stored = createReadStream(file);
  const bytes: Readable = file.endsWith('.gz')
    ? pipeline(stored, createGunzip({ chunkSize: 65_536 }), () => undefined)
    : stored;
  let reported = 0;
  try {
    for await (const chunk of bytes) {
      onBytes?.(stored.bytesRead - reported);
      reported = stored.bytesRead;
      yield chunk as Buffer;
    }
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
