import { stripVTControlCharacters } from 'node:util';
import { numberedLevel } from './level.js';
import { findTimestamp, fromEpoch } from './timestamp.js';

export interface ParsedLine {
  readonly time?: number;
  /** The line without its timestamp. */
  readonly message: string;
}

const TIME_KEYS = ['timestamp', 'time', 'ts', 't', '@timestamp', 'date'];
const LEVEL_KEYS = ['level', 'lvl', 'severity', 'levelname'];
const MESSAGE_KEYS = ['message', 'msg', 'log', 'event'];

/** Separates the time from the rest, in a line of text or of JSON. */
export function parseLine(raw: string): ParsedLine {
  const text = raw.includes('\x1b') ? stripVTControlCharacters(raw) : raw;
  const fromJson = text.startsWith('{"') || text.startsWith('{ "') ? parseJson(text) : undefined;
  if (fromJson) return fromJson;
  const stamp = findTimestamp(text);
  if (!stamp) return { message: text };
  return { time: stamp.time, message: `${text.slice(0, stamp.start)} ${text.slice(stamp.end)}` };
}

function parseJson(text: string): ParsedLine | undefined {
  let record: Record<string, unknown>;
  try {
    record = JSON.parse(text) as Record<string, unknown>;
  } catch {
    return undefined;
  }
  const field = (keys: string[]): unknown => record[keys.find((key) => key in record) ?? ''];
  const [time, level, message] = [TIME_KEYS, LEVEL_KEYS, MESSAGE_KEYS].map(field);
  const levelName = typeof level === 'number' ? numberedLevel(level) : level;
  const body = typeof message === 'string' ? message : Object.keys(record).join(' ');
  return {
    time: timeOf(time),
    message: `${typeof levelName === 'string' ? levelName : ''} ${body.split('\n', 1)[0]!}`,
  };
}

function timeOf(value: unknown): number | undefined {
  if (typeof value === 'string') return findTimestamp(value)?.time;
  return typeof value === 'number' && value >= 0 && value < 1e20 ? fromEpoch(value) : undefined;
}
