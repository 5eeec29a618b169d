import { DAY_MS } from '../../duration.js';
import { msPerEpochUnit } from '../../epoch.js';
import { UserError } from '../../errors.js';
import { quote } from './numbers.js';

export type DateOrder = 'dmy' | 'mdy';

export interface TimeCell {
  /** JSON has no lines to name. */
  readonly line?: number;
  readonly text: string;
}

const CLOCK = /(?:^|T|,? +|(?<=\/\d{4}):)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?(?:([ap])\.?m\.?)?/
  .source;
const ZONE = / ?(?:Z|UTC|GMT)? ?(?:([-+])(\d\d):?(\d\d)?)?(?: ?\b[A-Z]{1,4}[TC])?/.source;
const TIME_OF_DAY = new RegExp(`${CLOCK}${ZONE}$`, 'i');
const NUMERIC_DATE = /^(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?$/;
const WORDED_DATE = /^(?=.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(.*\d){3}/i;
const NUMBER = /^\d+([.,]\d+)?(e\+?\d+)?$/i;

/** `20270131`, `202701311405` or `20270131T140500`. No Unix time of this century looks like them. */
const COMPACT = /^(20\d\d)([01]\d)([0-3]\d)(?:T?([0-2]\d)([0-5]\d)([0-5]\d)?)?(?!\d)/;

/** Spellings that are rewritten to a date followed by a time of day. */
const RESPELLINGS: [RegExp, string][] = [
  // JavaScript: Sun Jan 31 2027 14:05:00 GMT+0100 (Central European Standard Time)
  [/ \(\D+\)$/, ''],
  // date(1): Sun Jan 31 14:05:00 UTC 2027
  [/^(\D+ \d\d?) (\d\d:\d\d.*) (\d{4})$/, '$1 $3 $2'],
  [/^(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일] ?/, '$1-$2-$3 '],
];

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
  const first = cells[0]!.text;
  if (NUMBER.test(first) && !COMPACT.test(first)) return readCounts(cells, columnName);

  const read = (as: DateOrder): Float64Array =>
    Float64Array.from(cells, ({ text }) => readMoment(text, as));
  if (/^\d\d?:/.test(first)) return pastMidnights(checked(read('mdy'), cells));
  if (order) return checked(read(order), cells);
  if (!/^\d\d?[-/.]/.test(first)) return checked(read('mdy'), cells);

  // Of two valid readings, the wrong one leaps a month at each midnight.
  const [monthFirst, dayFirst] = [read('mdy'), read('dmy')];
  const [monthFails, dayFails] = [firstInvalid(monthFirst), firstInvalid(dayFirst)];
  if (monthFails !== dayFails) return checked(monthFails > dayFails ? monthFirst : dayFirst, cells);
  const span = (times: Float64Array): number => Math.abs(times.at(-1)! - times[0]!);
  const dotted = /^\d+\./.test(first);
  const tied = span(monthFirst) === span(dayFirst);
  const times = (tied ? dotted : span(dayFirst) < span(monthFirst)) ? dayFirst : monthFirst;
  if (!dotted && monthFirst[0] !== dayFirst[0]) {
    const lead = times === dayFirst ? 'day' : 'month';
    note(`read ${quote(first)} with the ${lead} first; --date-order overrides that`);
  }
  return checked(times, cells);
}

/** Times of day with no date. Each is put on the day that brings it nearest to the one before. */
function pastMidnights(times: Float64Array): Float64Array {
  let last = times[0]!;
  return times.map((time) => (last = time + DAY_MS * Math.round((last - time) / DAY_MS)));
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

function respelt(written: string): string {
  const [compact, year, month, day, hour = '0', minute = '00', second = '00'] =
    COMPACT.exec(written) ?? [];
  if (compact)
    return `${year!}-${month!}-${day!} ${hour}:${minute}:${second}${written.slice(compact.length)}`;
  const spaced = written.replace(/\s+/g, ' ');
  return RESPELLINGS.reduce((text, [from, to]) => text.replace(from, to), spaced).trimEnd();
}

function readMoment(written: string, order: DateOrder): number {
  if (written.length > 80) return NaN;
  const text = respelt(written);
  const clock = TIME_OF_DAY.exec(text);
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
