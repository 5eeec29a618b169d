import { msPerEpochUnit } from '../../epoch.js';
import { UserError } from '../../errors.js';
import { quote } from './numbers.js';

export type DateOrder = 'dmy' | 'mdy';

export interface TimeCell {
  /** JSON has no lines to name. */
  readonly line?: number;
  readonly text: string;
}

const CLOCK = /(?:^|T|,? +)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?/.source;
const ZONE = / ?(?:Z|UTC|GMT)? ?(?:([-+])(\d\d):?(\d\d)?)?/.source;
const TIME_OF_DAY = new RegExp(`${CLOCK}${ZONE}$`, 'i');
const NUMERIC_DATE = /^(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?$/;
const WORDED_DATE = /^(?=.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(.*\d){3}/i;
const NUMBER = /^\d+([.,]\d+)?(e\+?\d+)?$/i;
const DAY_MS = 86_400_000;
/** Units that a header may give, as in `time_ms` or `Time (min)`. */
const NAMED_UNITS: [RegExp, number][] = [
  [/[ _([](ms|millis(econds)?)\b/i, 1],
  [/[ _([]min(utes)?\b/i, 60_000],
  [/[ _([]h(ours)?[)\]]?$/i, 3_600_000],
];

export function isTime(text: string): boolean {
  return !Number.isNaN(readMoment(text, 'mdy')) || !Number.isNaN(readMoment(text, 'dmy'));
}

/** Unix milliseconds for each cell. A time without a zone is taken as UTC. */
export function readTimes(
  cells: readonly TimeCell[],
  order: DateOrder | undefined,
  note: (text: string) => void,
  columnName = '',
): Float64Array {
  if (cells.length === 0) return new Float64Array();
  if (NUMBER.test(cells[0]!.text)) return readCounts(cells, columnName);

  const read = (as: DateOrder): Float64Array =>
    Float64Array.from(cells, ({ text }) => readMoment(text, as));
  if (order) return checked(read(order), cells);
  if (!/^\d\d?[-/.]/.test(cells[0]!.text)) return checked(read('mdy'), cells);

  // Of two valid readings, the wrong one leaps a month at each midnight.
  const [monthFirst, dayFirst] = [read('mdy'), read('dmy')];
  const [monthFails, dayFails] = [firstInvalid(monthFirst), firstInvalid(dayFirst)];
  if (monthFails !== dayFails) return checked(monthFails > dayFails ? monthFirst : dayFirst, cells);
  const span = (times: Float64Array): number => Math.abs(times.at(-1)! - times[0]!);
  const dotted = /^\d+\./.test(cells[0]!.text);
  const tied = span(monthFirst) === span(dayFirst);
  const times = (tied ? dotted : span(dayFirst) < span(monthFirst)) ? dayFirst : monthFirst;
  if (!dotted && monthFirst[0] !== dayFirst[0]) {
    const first = times === dayFirst ? 'day' : 'month';
    note(`read ${quote(cells[0]!.text)} with the ${first} first; --date-order overrides that`);
  }
  return checked(times, cells);
}

function firstInvalid(times: Float64Array): number {
  const index = times.findIndex((time) => !(Math.abs(time) < 8e15));
  return index < 0 ? Infinity : index;
}

function checked(times: Float64Array, cells: readonly TimeCell[]): Float64Array {
  const bad = cells[firstInvalid(times)];
  if (!bad) return times;
  const place = bad.line === undefined ? '' : `line ${bad.line}: `;
  throw new UserError(
    `${place}${quote(bad.text)} is not a time. Use Unix time or 2027-01-31 14:05:00.`,
  );
}

/** Unix time in any unit, time since a start, or a spreadsheet's days since 1900. */
function readCounts(cells: readonly TimeCell[], columnName: string): Float64Array {
  const counts = Float64Array.from(cells, ({ text }) =>
    NUMBER.test(text) ? Number(text.replace(',', '.')) : NaN,
  );
  const [first = 0, second = 0] = counts;
  const apart = Math.abs(second - first);
  if (first > 36_000 && first < 73_000 && apart < 0.05) {
    return checked(
      counts.map((days) => 1000 * Math.round((days - 25_569) * 86_400)),
      cells,
    );
  }
  const unitMs = NAMED_UNITS.find(([name]) => name.test(columnName))?.[1] ?? msPerEpochUnit(first);
  return checked(
    counts.map((count) => count * unitMs),
    cells,
  );
}

function readMoment(text: string, order: DateOrder): number {
  if (text.length > 60) return NaN;
  const clock = TIME_OF_DAY.exec(text.replace(/\s/g, ' '));
  if (!clock) return readDate(text, order);
  const [, hours, minutes, seconds = '0', half, sign, zoneHours = 0, zoneMinutes = 0] = clock;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
  if (hour > 24 || Number(minutes) > 59) return NaN;
  const zone = (sign === '-' ? -1 : 1) * (60 * Number(zoneHours) + Number(zoneMinutes));
  const ms =
    60_000 * (60 * hour + Number(minutes) - zone) + 1000 * Number(seconds.replace(',', '.'));
  return ms + (clock.index === 0 ? 0 : readDate(text.slice(0, clock.index), order));
}

/** Neighbouring rows nearly always share their date. */
let lastDate = { text: '', order: '', time: NaN };

function readDate(text: string, order: DateOrder): number {
  if (text !== lastDate.text || order !== lastDate.order) {
    lastDate = { text, order, time: parseDate(text, order) };
  }
  return lastDate.time;
}

function parseDate(text: string, order: DateOrder): number {
  const [, a, , b, c] = NUMERIC_DATE.exec(text) ?? [];
  if (!a || !b || !c) return WORDED_DATE.test(text) ? Date.parse(`${text} 00:00 UTC`) : NaN;
  const fields = a.length === 4 ? [a, b, c] : order === 'mdy' ? [c, a, b] : [c, b, a];
  const [year, month, day] = fields.map(Number) as [number, number, number];
  const start = Date.UTC(year < 100 ? 2000 + year : year, month - 1);
  const time = start + (day - 1) * DAY_MS;
  return new Date(time).getUTCMonth() === month - 1 ? time : NaN;
}
