import logfmt from 'logfmt';
import { namedLevel, numberedLevel, type Level } from './level.js';
import { findTimestamp, fromEpoch } from './timestamp.js';

/** A line of JSON or logfmt, or the header that Docker, CRI or syslog puts around a line. */
export interface LogRecord {
  readonly time?: number;
  readonly level?: Level;
  /** The level as it was spelt, in a record that the program itself wrote. */
  readonly levelName?: string;
  /** The program that wrote it, in a file that several share. */
  readonly source?: string;
  readonly body: string;
}

type Fields = Partial<Record<string, unknown>>;

const words = (text: string): string[] => text.split(' ');
const TIME_KEYS = words(
  'timestamp time ts t @timestamp @t date asctime __realtime_timestamp timeunixnano',
);
const LEVEL_KEYS = words('level lvl severity severitytext levelname log.level loglevel @level @l');
const MESSAGE_KEYS = words(
  'message msg _msg @message @m log event text textpayload short_message body line',
);
/** Rust's tracing, which reth uses, Google Cloud and Elastic put some fields one level down. */
const NESTING_KEYS = ['fields', 'jsonPayload', 'log'];

const ISO = String.raw`\d{4}-\d\d-\d\dT[\d:.]{8,18}(?:Z|[+-]\d\d:?\d\d)`;
const BSD = String.raw`[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d(?:\.\d{6})?`;
const PRIORITY = String.raw`<(?<priority>\d{1,3})>`;
const HOST = String.raw`(?<host>[\w.-]{1,255})`;
const HEADERS = [
  // CRI, as Kubernetes keeps logs
  String.raw`(?<time>${ISO}) std(?:out|err) [FP]`,
  // Syslog as in RFC 3164, and journalctl's short forms
  String.raw`(?:${PRIORITY})?(?<time>${BSD}) ${HOST} (?<source>[^:[]{1,64})(?:\[\d+\][^:]{0,80})?:`,
  // Many programs begin a line with such a time, so here only a process id shows that it is syslog.
  String.raw`(?:${PRIORITY})?(?<time>${ISO}) ${HOST} (?<source>[^\s:[]{1,64})\[\d+\]:`,
  // Syslog as in RFC 5424
  String.raw`${PRIORITY}1 (?<time>\S+) ${HOST} (?<source>\S+) \S+ \S+ (?:-|(?:\[[^\]]*\])+)`,
  // docker compose logs
  String.raw`(?<source>[a-z][\w.-]{0,80}[-_]\d{1,3}) {1,80}\|`,
  // The same for a container with a name of its own, which is always padded
  String.raw`(?<source>[a-z][\w.-]{0,80}) {2,80}\|`,
  // kubectl logs --prefix
  String.raw`\[(?<source>pod/[\w./-]{1,320})\]`,
  // pm2 logs
  String.raw`\d{1,3}\|(?<source>[\w.-]{1,80}) {1,80}\|`,
  // docker logs --timestamps
  String.raw`(?<time>\d{4}-\d\d-\d\dT[\d:]{8}\.\d{9}Z)`,
].map((header) => new RegExp(`^${header}(?: |$)`));

/** A row of a CSV export: a time, perhaps a level, and a quoted message, which is no mere value. */
const CSV_ROW =
  /^"?(?<time>\d[^",;]{9,40})"?[,;](?:"?(?<level>[A-Za-z]{3,11})"?[,;])?"(?<message>.*)"$/;

/** Undefined for a line of plain text. */
export function readRecord(text: string): LogRecord | undefined {
  if (/^\{ ?"/.test(text)) return fromJson(text);
  if (/^[\w.@-]{1,40}=/.test(text)) return fromLogfmt(text);
  return fromHeader(text) ?? fromCsv(text);
}

function fromJson(text: string): LogRecord | undefined {
  // A line that was cut for its length most often ends inside its message.
  const fields =
    parseObject(text.slice(0, text.lastIndexOf('}') + 1)) ??
    parseObject(`${text.replace(/\\\w{0,4}$/, '')}"}`);
  return fields && fromFields(fields, Object.keys(fields).join(' '));
}

function parseObject(text: string): Fields | undefined {
  try {
    return JSON.parse(text) as Fields;
  } catch {
    return undefined;
  }
}

/** Plain text may also begin with `key=`, so a line with no message is left as it is. */
const fromLogfmt = (text: string): LogRecord | undefined => fromFields(logfmt.parse(text));

function fromCsv(text: string): LogRecord | undefined {
  const row = text.endsWith('"') ? CSV_ROW.exec(text)?.groups : undefined;
  if (!row || timeOf(row.time) === undefined) return undefined;
  const level = namedLevel(row.level ?? '') && row.level;
  return fromFields({ time: row.time, level, message: row.message!.replaceAll('""', '"') });
}

function fromFields(written: Fields, defaultBody?: string): LogRecord | undefined {
  const fields = new Map<string, unknown>();
  for (const part of [...NESTING_KEYS.map((key) => written[key]), written]) {
    if (typeof part !== 'object' || part === null) continue;
    for (const [key, value] of Object.entries(part)) fields.set(key.toLowerCase(), value);
  }
  const first = <T>(keys: string[], read: (value: unknown) => T | undefined): T | undefined =>
    keys.reduce<T | undefined>((found, key) => found ?? read(fields.get(key)), undefined);

  const body = first(MESSAGE_KEYS, textOf) ?? defaultBody;
  if (body === undefined) return undefined;
  const levelName = first(LEVEL_KEYS, levelNameOf);
  return {
    time: first(TIME_KEYS, timeOf),
    level: levelName ? namedLevel(levelName) : numberedLevel(Number(first(['priority'], textOf))),
    levelName,
    source: first(['syslog_identifier'], textOf),
    body,
  };
}

function textOf(value: unknown): string | undefined {
  // journald gives a message that holds colour codes as its bytes.
  if (Array.isArray(value) && value.every(Number.isInteger)) return Buffer.from(value).toString();
  return typeof value === 'string' ? value : undefined;
}

function levelNameOf(value: unknown): string | undefined {
  if (typeof value === 'number') return numberedLevel(value);
  return typeof value === 'string' ? (numberedLevel(parseInt(value)) ?? value) : undefined;
}

function timeOf(value: unknown): number | undefined {
  if (typeof value === 'number') return value >= 0 && value < 1e20 ? fromEpoch(value) : undefined;
  if (typeof value !== 'string') return undefined;
  return /^\d{10,19}$/.test(value) ? fromEpoch(Number(value)) : findTimestamp(value)?.time;
}

function fromHeader(text: string): LogRecord | undefined {
  for (const header of HEADERS) {
    const match = header.exec(text);
    if (!match) continue;
    const { time, priority, host = '', source } = match.groups as Partial<Record<string, string>>;
    // In "Mar 01 10:00:00 WARN Low peer count: 1", the level stands where a host would.
    if (namedLevel(host) && host === host.toUpperCase()) return undefined;
    // In "info  | Synced", it stands where a container would.
    if (time === undefined && namedLevel(source ?? '')) return undefined;
    return {
      time: timeOf(time),
      level: numberedLevel(Number(priority) % 8),
      source,
      body: text.slice(match[0].length),
    };
  }
  return undefined;
}
