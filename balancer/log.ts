import { pino, type DestinationStream, type Logger } from 'pino';
import { describeEvent, type FleetEvent } from '../src/events.js';
import { levelOf } from './event-levels.js';

export const LOG_LEVELS = ['debug', 'info', 'warn', 'error', 'silent'] as const;

export interface LogOptions {
  readonly level?: (typeof LOG_LEVELS)[number];
  /** JSON lines, in place of text for people. */
  readonly json?: boolean;
  readonly destination?: DestinationStream;
}

/** Each line has `level`, `at` in Unix milliseconds and `message`, beside the caller's fields. */
export function createLog({
  level = 'info',
  json = false,
  destination = process.stderr,
}: LogOptions = {}): Logger {
  return pino(
    {
      level,
      base: null,
      messageKey: 'message',
      timestamp: () => `,"at":${Date.now()}`,
      formatters: { level: (label) => ({ level: label }) },
    },
    json ? destination : { write: (line) => destination.write(asText(line)) },
  );
}

export function logEvent(log: Logger, event: FleetEvent): void {
  const { kind, pool, ledger, node } = event;
  log[levelOf(kind)]({ kind, pool, ledger, node }, describeEvent(event));
}

type Line = Partial<FleetEvent> & { readonly at: number; readonly level: string };

function asText(line: string): string {
  const { at, level, kind, pool, ledger, message, ...fields } = JSON.parse(line) as Line;
  const place = [pool, ledger].filter(Boolean).join('/');
  const words = [
    new Date(at).toISOString(),
    level.toUpperCase().padEnd(5),
    kind,
    place && `[${place}]`,
    message,
    ...Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`),
  ];
  // A node's own words can be part of a message, and must not start a line or drive a terminal.
  return `${words
    .filter(Boolean)
    .join(' ')
    .replace(/\p{Cc}+/gu, ' ')}\n`;
}
