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
  for await (const chunk of readChunks(file, { onBytes })) {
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
      `${file} is not UTF-8 text. Convert UTF-16 to UTF-8, name a gzip file *.gz, and unpack any other archive.`,
    );
  }
  if (/^\s*\[\s*\{\s*"/.test(start.toString('utf8', 0, 64))) {
    throw new UserError(`${file} is one JSON array. Put each record on its own line: jq -c '.[]'`);
  }
  const hasOnlyReturns = start.includes(RETURN) && !start.includes('\n');
  return new LineSplitter(0, hasOnlyReturns ? RETURN : undefined);
}

/** A log's bytes from the offset `start`, which counts decompressed bytes in a `.gz` file. */
export async function* readChunks(
  file: string,
  { start = 0, onBytes }: { start?: number; onBytes?: OnBytes },
): AsyncGenerator<Buffer> {
  const isGzip = /\.gz$/i.test(file);
  // A pipe cannot seek, even to 0.
  const stored = createReadStream(file, isGzip || start === 0 ? {} : { start });
  const bytes: Readable = isGzip
    ? pipeline(stored, createGunzip({ chunkSize: 65_536 }), () => undefined)
    : stored;
  let toSkip = isGzip ? start : 0;
  let reported = 0;
  try {
    for await (const chunk of bytes as AsyncIterable<Buffer>) {
      onBytes?.(stored.bytesRead - reported);
      reported = stored.bytesRead;
      if (toSkip < chunk.length) yield chunk.subarray(toSkip);
      toSkip = Math.max(0, toSkip - chunk.length);
    }
  } catch (error) {
    throw new UserError(`Cannot read ${file}: ${messageOf(error)}`);
  }
}
