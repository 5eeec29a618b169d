import { countedTimes, groupBy, groupByHost, named, noSuchColumn } from './columns.js';
import type { Column, Dialect, Host, Note } from './columns.js';
import { readNumbers } from './numbers.js';
import { readTable, type Row, type Table } from './table.js';
import { isTime, readTimes } from './times.js';

const TIME_NAME =
  /^[_@]?(time ?_?stamp|date[ _/]?time|time|date|clock|ts|epoch|unix(time)?)(?![a-z]|.?zone)/i;
const HOST_NAME = /^(host|hostname|instance|node|server|machine|pod)$/i;
const LABEL_NAME = /^(series|metric|query|item|itemid|key_?|name|_field)$/i;
const VALUE_NAME = /^_?value(_avg)?$/i;

/** Reads a delimited file. A column such as `host` splits it into several hosts. */
export function readCsv(text: string, dialect: Dialect, note: Note): Host[] {
  const table = readTable(text);
  const { header } = table;
  const timeColumns = findTimeColumns(table, dialect.time);
  const isTimed = timeColumns.length > 0;
  const timeOf = ({ cells }: Row): string => timeColumns.map((i) => cells[i] ?? '').join(' ');
  const rows = isTimed ? withoutFooter(table.rows, timeOf, note) : table.rows;

  const timesOf = (own: readonly Row[]): Float64Array => {
    if (!isTimed) return countedTimes(own.length, dialect, note);
    const cells = own.map((row) => ({ line: row.line, text: timeOf(row) }));
    return readTimes(cells, dialect.dateOrder, note, header[timeColumns[0]!]);
  };
  const column = (name: string, own: readonly Row[], index: number): Column => ({
    name,
    read: () => ({
      times: timesOf(own),
      ...readNumbers({ ...table, rows: own }, index, dialect.decimal),
    }),
  });

  const [host, label, value] = [HOST_NAME, LABEL_NAME, VALUE_NAME].map((pattern) =>
    header.findIndex((name) => pattern.test(name)),
  ) as [number, number, number];
  /** One series for each column, or one for each label where rows are `label,time,value`. */
  const columnsOf = (own: readonly Row[]): Column[] => {
    const labels = label < 0 || value < 0 ? [] : groupBy(own, ({ cells }) => cells[label] ?? '');
    const labelled = labels.map(([name, ofLabel]) => column(name, ofLabel, value));
    if (labelled.length > 1) return labelled;
    const plain = header.flatMap((name, index) =>
      name && index !== host && !timeColumns.includes(index) ? column(name, own, index) : [],
    );
    return [...plain, ...labelled];
  };

  // A merged cell in a spreadsheet names the host on its first row only.
  let lastHost: string | undefined;
  return groupByHost(rows, ({ cells }) => (lastHost = cells[host] || lastHost)).map(
    ([name, own]) => ({
      name,
      columns: columnsOf(own),
      isUntimed: !isTimed && dialect.step === undefined,
    }),
  );
}

/** One column, or two where the date and the time of day stand apart. */
function findTimeColumns({ header, rows }: Table, wanted: string | undefined): number[] {
  const columns = header.map((name, index) => ({ name, index, text: rows[0]?.cells[index] ?? '' }));
  if (wanted !== undefined) {
    const column = named(columns, wanted);
    if (!column) throw noSuchColumn(wanted, columns);
    return [column.index];
  }
  // A count such as 20240301 is a date only in a column that is named as one.
  const dated = columns.filter(
    ({ name, text }) => isTime(text) && (/\D/.test(text) || TIME_NAME.test(name)),
  );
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
  timeOf: (row: Row) => string,
  note: Note,
): readonly Row[] {
  const last = rows.findLastIndex((row) => /^\d/.test(timeOf(row)) || isTime(timeOf(row)));
  const footer = rows[last + 1];
  if (last < 0 || !footer) return rows;
  note(`left out the rows from line ${footer.line} on, which have no time`);
  return rows.slice(0, last + 1);
}
