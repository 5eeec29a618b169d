import { msPerEpochUnit } from '../../epoch.js';

export interface Timestamp {
  /** Unix milliseconds. A time with no zone is read as UTC, since only differences matter. */
  readonly time: number;
  /** Where it stands in the line. */
  readonly start: number;
  readonly end: number;
}

type Fields = Partial<Record<string, string>>;

export const MONTHS = 'Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec';
export const WEEKDAYS = 'Mon|Tue|Wed|Thu|Fri|Sat|Sun';

const YEAR = String.raw`(?<year>\d{4})`;
const MONTH = String.raw`(?<month>\d\d?)`;
const NAMED_MONTH = `(?<month>${MONTHS})`;
const DAY = String.raw`(?<day>\d\d?)`;
const SECONDS = String.raw`(?<second>\d\d?)(?:[.,](?<fraction>\d{1,9})|:(?<ms>\d{1,3}))?`;
const TIME = String.raw`(?<hour>\d\d?)[:.](?<minute>\d\d?)[:.]${SECONDS}(?: (?<half>[AP])M\b)?`;
const ZONE = String.raw`(?: ?(?:Z|UTC|GMT|(?<zone>[+-]\d\d:?\d\d))\b)?`;
/** A level, a host or a file name may come first. */
const FEW_FIELDS = String.raw`(?:\S{1,80}\s{1,8}){0,4}?(?:\w+=)?["[]?`;
const LEVEL = String.raw`(?:\[?[A-Za-z]{3,8}\]? {0,3})?\[?`;

const style = (before: string, stamp: string): RegExp =>
  new RegExp(`^(?<before>${before})${stamp}(?!\\d)`);

const STYLES = [
  // Asch 1.3: info 2027-01-02 09:08:50 077
  style(
    '(?:[a-z]{3,5} )?',
    String.raw`${YEAR}-${MONTH}-${DAY} ${TIME} (?<millis>\d{3})(?= \w+\.js|$)`,
  ),
  // CometBFT: I[2024-03-01|10:00:00.123]
  style(String.raw`[A-Z]\[`, `${YEAR}-${MONTH}-${DAY}[|]${TIME}`),
  // ISO 8601 and its relatives
  style(FEW_FIELDS, `${YEAR}[-/.]${MONTH}[-/.]${DAY}(?:[T_-]|,? )${TIME}${ZONE}`),
  // 081109 203615
  style(
    '',
    String.raw`(?<year>\d\d|\d{4})(?<month>\d\d)(?<day>\d\d)[ T](?<hour>\d\d)(?<minute>\d\d)${SECONDS}`,
  ),
  // 20171223-22:15:29:606
  style(LEVEL, String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)[ T-]${TIME}`),
  // 31.01.2027 14:05:00
  style(LEVEL, String.raw`${DAY}\.${MONTH}\.${YEAR},? ${TIME}`),
  // 1/31/2027 2:05:00 PM. On a 24-hour clock the day might come first, so that form is not read.
  style(LEVEL, String.raw`${MONTH}/${DAY}/${YEAR},? (?=\S+ [AP]M\b)${TIME}`),
  // 17/06/09 20:10:40
  style(LEVEL, String.raw`(?<year>\d\d)/${MONTH}/${DAY} ${TIME}`),
  // geth: INFO [05-11|20:34:47.123]
  style(LEVEL, `${MONTH}[-.]${DAY}[| ]${TIME}`),
  // glog: I0102 09:08:50.077
  style('[IWEF]', String.raw`(?<month>\d\d)(?<day>\d\d) ${TIME}`),
  // syslog and ctime: Sun Dec 04 04:47:44 2005
  style(
    String.raw`\[?`,
    `(?:(?:${WEEKDAYS}) )?${NAMED_MONTH} {1,2}${DAY} ${TIME}(?: ${YEAR}(?=[\\] ]))?`,
  ),
  // Access logs: [10/Oct/2000:13:55:36 -0700]
  style(FEW_FIELDS, `${DAY}[-/ ]${NAMED_MONTH}[-/ ]${YEAR}[: ]${TIME}${ZONE}`),
  // Nethermind's console: 31 Jan 14:05:00
  style('', `${DAY} ${NAMED_MONTH} ${TIME}`),
  // Lisk's console, with no date: 10:00:00.123Z
  style(LEVEL, String.raw`(?=\d\d:\d\d:\d\d)${TIME}Z?(?=[\s\]])`),
];
const EPOCH = /^\[?(1\d{9}(?:\.\d{1,9})?|1\d{12})\]?(?=\s|$)/;

/**
 * The timestamp that heads a line. One quoted deep inside a message does not count. A year or a
 * date that it leaves out is that of the time `near`, or today's.
 */
export function findTimestamp(line: string, near?: number): Timestamp | undefined {
  for (const pattern of STYLES) {
    const match = pattern.exec(line);
    if (!match) continue;
    const end = match[0].length;
    const time = toTime(match.groups!, line.startsWith(' <', end), near);
    if (!Number.isNaN(time)) return { time, start: match.groups!.before!.length, end };
  }
  const epoch = EPOCH.exec(line);
  return epoch ? { time: fromEpoch(Number(epoch[1])), start: 0, end: epoch[0].length } : undefined;
}

/** Milliseconds from a Unix time in seconds, or in milli-, micro- or nanoseconds. */
export function fromEpoch(value: number): number {
  return Math.round(value * msPerEpochUnit(value));
}

function toTime(fields: Fields, aschLevelFollows: boolean, near?: number): number {
  const today = (): Date => new Date(near ?? Date.now());
  const { year, month = String(today().getUTCMonth() + 1), fraction, zone } = fields;
  const monthIndex = month.length === 3 ? MONTHS.indexOf(month) / 4 : Number(month) - 1;
  const day = Number(fields.day ?? today().getUTCDate());
  const written = Number(fields.hour);
  const hour = fields.half ? (written % 12) + (fields.half === 'P' ? 12 : 0) : written;
  const minute = Number(fields.minute);
  if (monthIndex > 11 || day > 31 || hour > 24 || minute > 59) return NaN;

  let ms = Number(fields.ms ?? fields.millis ?? 0);
  if (fraction) ms = Math.round(Number(fraction) * 10 ** (3 - fraction.length));
  // Asch 1.5 rounds to hundredths without carrying, so its `.100` is a whole second.
  if (fraction === '100' && aschLevelFollows) ms = 1000;

  const fullYear = year ? Number(year.padStart(4, '20')) : today().getUTCFullYear();
  const time = Date.UTC(fullYear, monthIndex, day, hour, minute, Number(fields.second), ms);
  if (!zone) return time;
  const zoneMinutes = Number(zone.slice(1, 3)) * 60 + Number(zone.slice(-2));
  return time - (zone.startsWith('-') ? -zoneMinutes : zoneMinutes) * 60_000;
}
