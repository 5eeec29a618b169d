import { stripVTControlCharacters } from 'node:util';
import { findLevel, letteredLevel, type Level } from './level.js';
import { readRecord } from './records.js';
import { findTimestamp } from './timestamp.js';

export interface ParsedLine {
  readonly time?: number;
  readonly level?: Level;
  /** What the program wrote, without its timestamp. */
  readonly message: string;
  /** Whether the program put a header on it, so that it surely begins an entry. */
  readonly headed: boolean;
  /** Whether it is indented or closes a bracket, as objects and stack traces do. */
  readonly spilled: boolean;
  /** The program's name, in a file that several share. */
  readonly source?: string;
}

/** Enough for JSON, inside Docker, inside journald, inside a log shipper. */
const MAX_DEPTH = 4;
/** The Cosmos SDK's `4:39PM` marks an entry, but is too coarse to time its steps. */
const MINUTE_CLOCK = /^\d\d?:\d\d ?[AP]M /;
// eslint-disable-next-line no-control-regex -- colour codes begin with the escape character
const NEEDS_CLEANING = /[\0\x1b\u00a0\u202f]/;

/** Unwraps a line, and separates its time and level from its message. */
export function parseLine(raw: string, outerTime?: number, depth = 0): ParsedLine {
  const text = clean(raw);
  const record = depth < MAX_DEPTH ? readRecord(text) : undefined;
  if (!record) return parseText(text, outerTime);

  const { time = outerTime, level, levelName, source } = record;
  const body = record.body.split('\n', 1)[0]!.trimEnd();
  if (levelName !== undefined && !body.startsWith('{"')) {
    return { time, level, message: `${levelName} ${clean(body)}`, headed: true, spilled: false };
  }
  // journald calls all of a program's output "info", so the program's own level comes first.
  const inner = parseLine(body, time, depth + 1);
  const unlevelled = inner.level === undefined && level !== undefined && inner.message !== '';
  return {
    ...inner,
    ...(unlevelled && { level, message: `${level} ${inner.message}` }),
    source: inner.source ?? source,
  };
}

function clean(text: string): string {
  if (!NEEDS_CLEANING.test(text)) return text;
  return stripVTControlCharacters(text)
    .replaceAll('\0', '')
    .replace(/[\u00a0\u202f]/g, ' ');
}

function parseText(text: string, outerTime?: number): ParsedLine {
  const stamp = findTimestamp(text, outerTime);
  if (stamp) {
    const before = text.slice(0, stamp.start);
    const message = `${before} ${text.slice(stamp.end)}`;
    const level = /^[A-Z]\[?$/.test(before) ? letteredLevel(before[0]!) : findLevel(message);
    return { time: stamp.time, level, message, headed: true, spilled: false };
  }
  return {
    time: outerTime,
    level: findLevel(text),
    message: text,
    headed: MINUTE_CLOCK.test(text),
    spilled: /^[\s)\]}]/.test(text),
  };
}
