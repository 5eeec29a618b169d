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
  /** From a row under the header. */
  readonly units?: readonly string[];
}

const DELIMITERS = ['\t', ';', ',', '|'];
/** Spaces also stand inside values, such as `1 234`, so they separate columns only after a time. */
const TIME_THEN_NUMBER = /^ *\d[\w:/.+-]{7,40} +\d/m;
const SNIFFED_ROWS = 50;
const SNIFFED_CHARACTERS = 2 ** 20;

/** Reads a delimited file, leaving out titles, blank rows and comments. */
export function readTable(written: string): Table {
  const { text, delimiter, width } = layoutOf(written);

  const all = withoutComments(parseRows(text, delimiter), width);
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
  const units = all.slice(0, first).find((row) => row.line > header.line && !isData(row, width));
  return { header: header.cells, rows, delimiter, units: units?.cells };
}

function layoutOf(text: string): { text: string; delimiter: string; width: number } {
  // The right delimiter cuts most rows alike. On a tie the comma loses, as it may be a decimal one.
  const guesses = DELIMITERS.map((delimiter) => ({ text, delimiter, ...sniff(text, delimiter) }));
  const best = guesses.reduce((leader, next) => (next.fit > leader.fit ? next : leader));
  if (best.fit > 0 || !TIME_THEN_NUMBER.test(text)) return best;

  const spaced = text.replace(/ +/g, ' ').replace(/^ | $/gm, '');
  return { text: spaced, delimiter: ' ', ...sniff(spaced, ' ') };
}

/** A comment is kept where it is the only header, as in `# timestamp,cpu`. */
function withoutComments(rows: readonly Row[], width: number): Row[] {
  const first = rows.findIndex((row) => !isComment(row));
  const [above, opening] = [rows[first - 1], rows[first]];
  const kept = rows.filter((row) => !isComment(row));
  if (above?.cells.length !== width || !opening || !isData(opening, width)) return kept;
  return [{ ...above, cells: above.cells.map((cell) => cell.replace(/^#\s*/, '')) }, ...kept];
}

function isComment({ cells }: Row): boolean {
  return /^(#|sep=)/.test(cells[0]!);
}

export function parseRows(text: string, delimiter: string, more: Options = {}): Row[] {
  const rows: Row[] = [];
  try {
    parse(text, {
      delimiter,
      trim: true,
      record_delimiter: ['\r\n', '\n', '\r'],
      relax_quotes: true,
      relax_column_count: true,
      on_record: (cells: string[], { lines }) => {
        if (cells.some(Boolean)) {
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
function sniff(text: string, delimiter: string): { width: number; fit: number } {
  const rows = parseRows(text.slice(0, SNIFFED_CHARACTERS), delimiter, {
    to_line: SNIFFED_ROWS,
    skip_records_with_error: true,
  }).filter((row) => !isComment(row));
  // A tab after a comma is padding.
  const widths = rows
    .map(({ cells }) => (/[,;|]$/.test(cells[0]!) ? 1 : cells.length))
    .filter((width) => width > 1);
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
