import { UserError } from '../../errors.js';
import { readNumbers, type DecimalMark } from './numbers.js';
import type { Readings } from './regularise.js';
import type { Row, Table } from './table.js';
import { isTime, readTimes, type DateOrder } from './times.js';

export interface CsvDialect {
  readonly time?: string;
  readonly decimal?: DecimalMark;
  readonly dateOrder?: DateOrder;
}

export interface Column {
  readonly name: string;
  /** Lazy, so that only the columns in use need hold numbers. */
  read(): Readings & { unit: string };
}

const TIME_NAME = /^_?(time ?_?stamp|date[ _/]?time|time|date|clock|ts|epoch)\b(?! ?zone)/i;
const LABEL_NAME = /^(series|metric|item|itemid|key_?|name|_field)$/i;
const MAX_SERIES = 1000;

/** A table's series: one for each column, or one for each label where rows are `label,time,value`. */
export function columnsOf(
  source: Table,
  dialect: CsvDialect,
  note: (text: string) => void,
): Column[] {
  const timeColumns = findTimeColumns(source, dialect.time);
  const timeOf = ({ cells }: Row): string => timeColumns.map((i) => cells[i] ?? '').join(' ');
  const table = {
    ...source,
    rows: withoutFooter(source.rows, timeColumns.length > 0 && timeOf, note),
  };
  const { header, rows } = table;

  if (timeColumns.length === 0) note('found no time column, so took the rows as one second apart');
  const times =
    timeColumns.length === 0
      ? Float64Array.from(rows, (_, i) => 1000 * i)
      : readTimes(
          rows.map((row) => ({ line: row.line, text: timeOf(row) })),
          dialect.dateOrder,
          note,
        );
  const numbers = (column: number): ReturnType<Column['read']> => ({
    times,
    ...readNumbers(table, column, dialect.decimal),
  });

  const label = header.findIndex((name) => LABEL_NAME.test(name));
  const value = header.findIndex((name) => /^_?value(_avg)?$/i.test(name));
  const labels = label < 0 || value < 0 ? [] : [...new Set(rows.map(({ cells }) => cells[label]))];
  const labelled = labels.slice(0, MAX_SERIES).map((name = '') => ({
    name,
    read: () => {
      const own = ({ cells }: Row): boolean => cells[label] === name;
      return {
        times: times.filter((_, i) => own(rows[i]!)),
        ...readNumbers({ ...table, rows: rows.filter(own) }, value, dialect.decimal),
      };
    },
  }));
  if (labelled.length > 1) return labelled;
  const plain = header.flatMap((name, column) =>
    name && !timeColumns.includes(column) ? { name, read: () => numbers(column) } : [],
  );
  return [...plain, ...labelled];
}

/** The item with this name, in whatever case. */
export function named<Item extends { name: string }>(
  items: readonly Item[],
  name: string,
): Item | undefined {
  const alike = items.filter((item) => item.name.toLowerCase() === name.toLowerCase());
  if (alike.length > 1) throw new UserError(`${alike.length} columns are named "${name}".`);
  return alike[0];
}

export function noSuchColumn(name: string, columns: readonly { name: string }[]): UserError {
  return new UserError(`it has no column "${name}". ${listColumns(columns)}`);
}

export function listColumns(columns: readonly { name: string }[]): string {
  const names = columns.slice(0, 20).map(({ name }) => JSON.stringify(name));
  return `Its columns are ${names.join(', ')}${columns.length > names.length ? ', …' : ''}.`;
}

/** One column, or two where the date and the time of day stand apart. */
function findTimeColumns({ header, rows }: Table, wanted: string | undefined): number[] {
  const columns = header.map((name, index) => ({ name, index, text: rows[0]?.cells[index] ?? '' }));
  if (wanted !== undefined) {
    const column = named(columns, wanted);
    if (!column) throw noSuchColumn(wanted, columns);
    return [column.index];
  }
  const dated = columns.filter(({ text }) => isTime(text));
  const date = dated.find(({ text }) => !text.includes(':'));
  const clock = dated.find(({ text }) => /^\d\d?:/.test(text));
  if (date && clock) return [date.index, clock.index];
  const column =
    dated.find(({ text }) => text.includes(':')) ??
    columns.find(({ name }) => TIME_NAME.test(name)) ??
    date;
  return column ? [column.index] : [];
}

/** Spreadsheets end with totals and remarks, which have no time. */
function withoutFooter(
  rows: readonly Row[],
  timeOf: ((row: Row) => string) | false,
  note: (text: string) => void,
): readonly Row[] {
  if (!timeOf) return rows;
  const last = rows.findLastIndex((row) => /^\d/.test(timeOf(row)) || isTime(timeOf(row)));
  const footer = rows[last + 1];
  if (last < 0 || !footer) return rows;
  note(`left out the rows from line ${footer.line} on, which have no time`);
  return rows.slice(0, last + 1);
}
