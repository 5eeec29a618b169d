import { open } from 'node:fs/promises';
import { UserError } from '../../errors.js';
import { LineSplitter, MAX_LINE_BYTES, type Line } from '../reading/line-splitter.js';

/** The line that starts at `offset`, with up to `context` lines on each side. */
export async function linesAround(path: string, offset: number, context: number): Promise<Line[]> {
  const reach = (context + 1) * MAX_LINE_BYTES;
  const start = Math.max(0, offset - reach);
  const file = await open(path);
  const { buffer, bytesRead } = await file
    .read(Buffer.alloc(2 * reach), 0, 2 * reach, start)
    .finally(() => file.close());
  const splitter = new LineSplitter(start);
  const lines = [...splitter.push(buffer.subarray(0, bytesRead)), ...splitter.end()];
  const index = lines.findIndex((line) => line.offset === offset);
  if (index < 0) {
    throw new UserError(
      `No line of ${path} starts at byte ${offset}. If the log was rotated since, name the rotated file.`,
    );
  }
  return lines.slice(Math.max(0, index - context), index + context + 1);
}
