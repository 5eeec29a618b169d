import { UserError } from '../../errors.js';
import { LineSplitter, MAX_LINE_BYTES, type Line } from '../reading/line-splitter.js';
import { readChunks } from '../reading/read-entries.js';

/** The line that starts at `offset`, with up to `context` lines on each side. */
export async function linesAround(path: string, offset: number, context: number): Promise<Line[]> {
  const start = Math.max(0, offset - (context + 1) * MAX_LINE_BYTES);
  const splitter = new LineSplitter(start);
  let lines: Line[] = [];
  for await (const chunk of readChunks(path, { start })) {
    lines = lines.concat(splitter.push(chunk));
    if ((lines.at(-1 - context)?.offset ?? -1) >= offset) break;
  }
  lines.push(...splitter.end());

  const index = lines.findIndex((line) => line.offset === offset);
  if (index < 0) {
    throw new UserError(
      `No line of ${path} starts at byte ${offset}. If the log was rotated since, name the rotated file.`,
    );
  }
  return lines.slice(Math.max(0, index - context), index + context + 1);
}
