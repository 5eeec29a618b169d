import { z } from 'zod';
import { DAY_MS } from '../../duration.js';
import { UserError } from '../../errors.js';
import {
  groupBy,
  groupByHost,
  type Column,
  type Dialect,
  type Host,
  type Measured,
  type Note,
} from './columns.js';
import { readNumbers } from './numbers.js';
import { parseRows } from './table.js';
import { readTimes, type TimeCell } from './times.js';

/** One line of one of sysstat's reports, whichever program printed it. */
interface Entry extends TimeCell {
  readonly host?: string;
  /** Midnights passed since the date in `text`. */
  readonly daysLater?: number;
  /** The CPU, disk or interface that the line is about. */
  readonly item?: string;
  readonly fields: readonly string[];
  readonly cells: readonly string[];
}

/** `18:24:58`, `06:24:58 PM`, `18.24.58`, `18時24分58秒` and `18시 24분 58초`. */
const CLOCK = /^\s*(\d\d?)[:.時时시] ?(\d\d)[:.分분] ?(\d\d)[秒초]?(?: ([AP]M)\b)?/i;
/** The first line of `sar`: the kernel, the host and the date. */
const BANNER = /^Linux \S+ \((.*?)\)\s+(\d.*?)(\s+_|\s*$)/;
/** The column that names an item, such as `CPU`, `DEV` or `IFACE`. */
const ITEM_FIELD = /^[A-Z]+$/;
const ALL_CPUS = /^(all|[-−]1([.,]0+)?|-)$/i;
const SHARES: Record<string, Column['shows']> = {
  '%idle': { resource: 'cpu', part: 'free' },
  '%memused': { resource: 'memory', part: 'used' },
};

/** The text that `sar` and `mpstat` print: a header and its rows for each report. */
export function readSar(text: string, dialect: Dialect, note: Note): Host[] {
  const entries: Entry[] = [];
  let host: string | undefined;
  let date = '1970-01-01 ';
  let fields: string[] = [];
  // Each report starts again from the banner's date, and its clock runs on past midnight.
  const reports = new Map<string, { hour: number; daysLater: number }>();
  let report = { hour: 0, daysLater: 0 };

  for (const [index, content] of text.split(/\r\n?|\n/).entries()) {
    const banner = BANNER.exec(content);
    if (banner) {
      host = banner[1];
      date = `${banner[2]!.replace(/[年月년월] ?/g, '-').replace(/[日일]/, '')} `;
      reports.clear();
    }
    // Averages have a word in place of the time.
    const [clock, hours, minutes, seconds, half = ''] = CLOCK.exec(content) ?? [];
    if (!clock || /RESTART|\bCOM\b/.test(content)) continue;
    const cells = content.slice(clock.length).trim().split(/\s+/);
    const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : Number(hours);
    const isHeader = !cells.some((cell) => /^\d/.test(cell));
    if (isHeader) {
      fields = cells;
      report = reports.get(cells.join()) ?? { hour, daysLater: 0 };
      reports.set(cells.join(), report);
    }
    // The end of summer time puts the clock back too, but by no more than an hour.
    if (hour < report.hour - 1) report.daysLater++;
    report.hour = hour;
    if (isHeader) continue;
    const time = { line: index + 1, text: `${date}${hour}:${minutes!}:${seconds!}` };
    entries.push({ ...time, host, daysLater: report.daysLater, ...withItem(fields, cells) });
  }
  return hostsOf(entries, dialect, note);
}

/** `sadf -d`: rows of host, interval, time and values, under a commented header for each report. */
export function readSadfTable(text: string, dialect: Dialect, note: Note): Host[] {
  const delimiter = /# ?hostname"? *(.)/i.exec(text)![1]!;
  const entries: Entry[] = [];
  let fields: string[] = [];
  for (const { line, cells } of parseRows(text, delimiter)) {
    const [host = '', interval = '', time = '', ...values] = cells;
    if (/^# ?hostname$/i.test(host)) fields = values.map(fieldName);
    // Restarts and comments have an interval of -1.
    else if (/^\d/.test(interval) && time) {
      entries.push({ line, text: time, host, ...withItem(fields, values) });
    }
  }
  return hostsOf(entries, dialect, note);
}

/** `sadf -p`, its default: host, interval, time, item, field and value on each line. */
export function readSadfLines(text: string, dialect: Dialect, note: Note): Host[] {
  const entries = parseRows(text, '\t').flatMap(({ line, cells }): Entry[] => {
    const [host, , time = '', item, field, value] = cells;
    if (field === undefined || value === undefined) return [];
    return [{ line, text: time, host, item, fields: [field], cells: [value] }];
  });
  return hostsOf(entries, dialect, note);
}

const sadfMoment = z.object({
  timestamp: z.object({ date: z.string(), time: z.string() }).optional(),
  'cpu-load': z.array(z.object({ cpu: z.string(), idle: z.number() })).default([]),
  memory: z.object({ 'memused-percent': z.number().optional() }).default({}),
});

export const sadfJson = z.object({
  sysstat: z.object({
    hosts: z.array(z.object({ nodename: z.string(), statistics: z.array(sadfMoment) })),
  }),
});

/** `sadf -j`, of which CPU and memory are read. */
export function readSadfJson(
  { sysstat }: z.output<typeof sadfJson>,
  dialect: Dialect,
  note: Note,
): Host[] {
  const entries = sysstat.hosts.flatMap(({ nodename: host, statistics }) =>
    statistics.flatMap(({ timestamp, memory, 'cpu-load': cpus }) => {
      const entry = (field: string, value: number | undefined, item?: string): Entry[] => {
        if (!timestamp || value === undefined) return [];
        const text = `${timestamp.date} ${timestamp.time}`;
        return [{ text, host, item, fields: [field], cells: [value.toFixed(2)] }];
      };
      return [
        ...cpus.flatMap(({ cpu, idle }) => entry('%idle', idle, cpu)),
        ...entry('%memused', memory['memused-percent']),
      ];
    }),
  );
  return hostsOf(entries, dialect, note);
}

/** As sysstat spells it, though a spreadsheet may have changed its case. */
function fieldName(written: string): string {
  const name = written.replace('[...]', '');
  if (/^cpu$/i.test(name)) return 'CPU';
  return /^(%|kb)[a-z]+$/i.test(name) ? name.toLowerCase() : name;
}

function withItem(fields: string[], cells: string[]): Pick<Entry, 'item' | 'fields' | 'cells'> {
  return { fields, cells, item: cells[fields.findIndex((field) => ITEM_FIELD.test(field))] };
}

/** A column for each field and item: `%idle` for the whole host, `eth0 rxkB/s` for one interface. */
function hostsOf(entries: readonly Entry[], dialect: Dialect, note: Note): Host[] {
  return groupByHost(entries, ({ host }) => host).map(([name, own]) => {
    const items = groupBy(own, ({ item = 'all' }) => (ALL_CPUS.test(item) ? '' : `${item} `));
    const columns = items.flatMap(([prefix, lines]) => {
      const headers = new Set(lines.map(({ fields }) => fields));
      const fields = new Set([...headers].flat().filter((field) => !ITEM_FIELD.test(field)));
      return [...fields].filter(Boolean).map((field): Column => {
        const read = (wanted: string): Measured => readField(lines, wanted, dialect, note);
        return {
          name: prefix + field,
          shows: SHARES[prefix + field],
          read: () => (field === '%memused' ? withoutCache(read) : read(field)),
        };
      });
    });
    return { name, columns };
  });
}

function readField(lines: readonly Entry[], field: string, dialect: Dialect, note: Note): Measured {
  const own = lines.filter(({ fields }) => fields.includes(field));
  const rows = own.map(({ line = 0, fields, cells }, index) => {
    if (cells.slice(fields.length).some(Boolean)) {
      throw new UserError(`line ${line} has ${cells.length} values for ${fields.length} columns.`);
    }
    // A recording that is still being written may end in the middle of a line.
    const isCut = cells.length < fields.length;
    if (isCut && index < own.length - 1) throw new UserError(`line ${line} is cut short.`);
    // `sar -h` abbreviates kilobytes as 22.8G, in powers of 1,024.
    const cell = isCut ? '' : cells[fields.indexOf(field)]!.replace(/(?<=\d[kMGT])$/, 'iB');
    return { line, cells: [cell] };
  });
  const times = readTimes(own, dialect.dateOrder, note);
  return {
    times: times.map((time, i) => time + DAY_MS * (own[i]!.daysLater ?? 0)),
    ...readNumbers({ header: [field], rows, delimiter: ' ' }, 0, dialect.decimal),
  };
}

/**
 * Older releases of sysstat count the page cache in `%memused`, which shows in `kbmemused` and
 * `kbmemfree` adding up to the whole. The kernel gives the cache back, so it is taken out.
 */
function withoutCache(read: (field: string) => Measured): Measured {
  const percent = read('%memused');
  const [used, free, buffers, cached] = ['kbmemused', 'kbmemfree', 'kbbuffers', 'kbcached'].map(
    (field) => read(field).values,
  ) as [Float64Array, Float64Array, Float64Array, Float64Array];
  const share = (amount: number, i: number): number => (100 * amount) / (used[i]! + free[i]!);
  const net = percent.values.map((_, i) => share(used[i]! - buffers[i]! - cached[i]!, i));
  const countsCache = percent.values.every(
    (value, i) =>
      Number.isNaN(value) || (net[i]! >= 0 && Math.abs(share(used[i]!, i) - value) < 0.02),
  );
  return countsCache ? { ...percent, values: net } : percent;
}
