import { UserError } from '../../errors.js';
import { countedTimes, type Column, type Dialect, type Host, type Note } from './columns.js';
import { readNumbers } from './numbers.js';
import { readTimes } from './times.js';

/** What `vmstat -t` puts after a row, or what `ts` and `awk` are used to put before it. */
const TIME = /(\d{4}-\d\d-\d\d[ T]|[A-Z][a-z]{2} +\d\d? )?\d\d:\d\d:\d\d\S*/;
const HEADER = /\br +b .* us +sy +id( +(wa|st|gu)\b)*/;
const CPU_FIELDS = /^(us|sy|id|wa|st|gu)$/;

/** The default report of `vmstat`. It has no total for memory, so only CPU is known as a share. */
export function readVmstat(text: string, dialect: Dialect, note: Note): Host[] {
  const header = HEADER.exec(text)![0].split(/ +/);
  const all = text.split(/\r\n?|\n/).flatMap((content, index) => {
    const cells = content.replace(TIME, '').trim().split(/\s+/);
    // A time without a year is given a leap year, so that every date is valid.
    const time = TIME.exec(content)?.[0].replace(/^([A-Z]\w+) +(\d+)/, '$1 $2 2000') ?? '';
    return /^\d+$/.test(cells[0]!) ? { line: index + 1, text: time, cells } : [];
  });
  const width = Math.max(header.length, all[0]?.cells.length ?? 0);
  // A recording that is still being written may end in the middle of a line.
  const whole = /[\r\n]$/.test(text) || all.at(-1)?.cells.length === width ? all : all.slice(0, -1);
  const uneven = whole.find(({ cells }) => cells.length !== width);
  if (uneven || width > header.length + 1) {
    const { line, cells } = uneven ?? whole[0]!;
    throw new UserError(`line ${line} has ${cells.length} values for ${header.length} columns.`);
  }
  const rows = whole.slice(1);
  if (rows.length === 0) return [];
  note('left out the first row, which vmstat averages over all the time since boot');

  const isTimed = rows[0]!.text !== '';
  const times = isTimed
    ? readTimes(rows, undefined, note)
    : countedTimes(rows.length, dialect, note);
  const columns = header.map((name, index): Column => ({
    name,
    shows: name === 'id' ? { resource: 'cpu', part: 'free' } : undefined,
    read: () => ({
      times,
      values: readNumbers({ header, rows, delimiter: ' ' }, index).values,
      unit: CPU_FIELDS.test(name) ? '%' : '',
    }),
  }));
  return [{ columns, isUntimed: !isTimed && dialect.step === undefined }];
}
