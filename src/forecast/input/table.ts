import { readFile, stat } from 'node:fs/promises';
import { gunzipSync } from 'node:zlib';
import { parse, type Options } from 'csv-parse/sync';
import { messageOf, UserError } from '../../errors.js';

export interface Row {
  /** Counted from 1. */
  readonly line: number;
  readonly cells: readonly string[];
}

export interface Table {
  readonly header: readonly string[];
  readonly rows: readonly Row[];
  readonly delimiter: string;
}

const MAX_BYTES = 100 * 2 ** 20;
const TOO_LARGE = 'it holds over 100 MB. Export fewer columns or a shorter period.';
const DELIMITERS = ['\t', ';', ',', '|'];
const SNIFFED_ROWS = 50;

/** Reads a delimited file, leaving out titles, units under the header, blank rows and comments. */
export async function readTable(path: string): Promise<Table> {
  const bytes = await readBytes(path);
  // The right delimiter cuts most rows alike. On a tie the comma loses, as it may be a decimal one.
  const guesses = DELIMITERS.map((delimiter) => ({ delimiter, ...sniff(bytes, delimiter) }));
  const { delimiter, width } = guesses.reduce((best, next) => (next.fit > best.fit ? next : best));

  const all = parseRows(bytes, delimiter);
  const first = all.findIndex((row, i) => isData(row, width) && isData(all[i + 1] ?? row, width));
  if (first < 0) throw new UserError('it holds no rows of numbers.');
  const header = all
    .slice(0, first)
    .reverse()
    .reduce<Row | undefined>((best, row) => (names(row) > names(best) ? row : best), undefined);
  if (!header || header.cells.filter(Boolean).length < Math.min(2, width)) {
    throw new UserError('it has no header. Name the columns in a first line: timestamp,cpu,memory');
  }
  const isHeader = ({ cells }: Row): boolean => cells.every((cell, i) => cell === header.cells[i]);
  const rows = all.filter(
    (row, i) => row.line > header.line && !isHeader(row) && (i >= first || isData(row, width)),
  );
  const ragged = rows.find(({ cells }) => cells.slice(header.cells.length).some(Boolean));
  if (ragged) {
    const counts = `${ragged.cells.length} values for ${header.cells.length} columns`;
    throw new UserError(
      `line ${ragged.line} has ${counts}. Quote values that hold "${delimiter}".`,
    );
  }
  return { header: header.cells, rows, delimiter };
}

async function readBytes(path: string): Promise<Buffer> {
  if ((await stat(path)).size > MAX_BYTES) throw new UserError(TOO_LARGE);
  const bytes = await readFile(path);
  if (!/\.gz$/i.test(path)) return bytes;
  try {
    return gunzipSync(bytes, { maxOutputLength: MAX_BYTES });
  } catch (error) {
    throw new UserError(error instanceof RangeError ? TOO_LARGE : `gzip: ${messageOf(error)}.`);
  }
}

function parseRows(bytes: Buffer, delimiter: string, more: Options = {}): Row[] {
  const rows: Row[] = [];
  try {
    parse(bytes, {
      delimiter,
      bom: true,
      trim: true,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_quotes: true,
      relax_column_count: true,
      on_record: (cells: string[], { lines }) => {
        if (cells.some(Boolean) && !/^(#|sep=)/.test(cells[0]!)) {
          rows.push({ line: lines, cells: cells.map((cell) => cell.trim()) });
        }
        return null;
      },
      ...more,
    });
  } catch (error) {
    throw new UserError(`it is not valid CSV. ${messageOf(error)}`);
  }
  return rows;
}

/** The commonest number of cells in the first rows, and how many rows have it. */
function sniff(bytes: Buffer, delimiter: string): { width: number; fit: number } {
  const rows = parseRows(bytes, delimiter, {
    to_line: SNIFFED_ROWS,
    skip_records_with_error: true,
  });
  const widths = rows.map(({ cells }) => cells.length).filter((width) => width > 1);
  const fits = widths.map((width) => widths.filter((other) => other === width).length);
  const fit = Math.max(0, ...fits);
  return fit > rows.length / 2 ? { width: widths[fits.indexOf(fit)]!, fit } : { width: 1, fit: 0 };
}

/** A header names each column differently, which a title or a row of units does not. */
function names(row: Row | undefined): number {
  return new Set(row?.cells.filter((cell) => /[\p{L}\d]/u.test(cell))).size;
}

/** Headers such as `5 min load` begin with a digit too, so a number must fill its cell. */
function isData({ cells }: Row, width: number): boolean {
  const isNumeric = (cell: string): boolean =>
    /^[-+]?[.,]?\d[\d.,:/\sTZe+-]*(%|[AP]M)?$/i.test(cell);
  return cells.length >= Math.min(2, width) && cells.some(isNumeric);
}
