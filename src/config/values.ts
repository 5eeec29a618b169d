import { isIP } from 'node:net';
import { z } from 'zod';
import { parseDuration } from '../duration.js';

const LONGEST_TIMER_MS = 2 ** 31 - 1;
const UNIT_BYTES = new Map([
  ['b', 1],
  ['kb', 2 ** 10],
  ['mb', 2 ** 20],
  ['gb', 2 ** 30],
]);

/** Text that `parse` turns into a value. `advice` is the error when it cannot. */
function parsed<Value>(
  parse: (text: string) => Value | undefined,
  advice: string,
): z.ZodType<Value, string> {
  return z
    .string({ error: advice })
    .refine((text) => parse(text) !== undefined, advice)
    .transform((text) => parse(text) as Value);
}

/** Milliseconds. */
export const duration = parsed((text) => {
  const ms = parseDuration(text);
  return ms && ms <= LONGEST_TIMER_MS ? ms : undefined;
}, 'write a duration with its unit, such as 500ms or 10s');

/** Bytes. */
export const size = parsed((text) => {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([kmg]?i?b)$/.exec(text.toLowerCase()) ?? [];
  return Math.floor(Number(amount) * (UNIT_BYTES.get(unit.replace('i', '')) ?? 0)) || undefined;
}, 'write a size with its unit, such as 64KB or 8MB');

export interface Address {
  readonly host: string;
  readonly port: number;
}

/** A bare port binds to loopback. */
export const address = z.preprocess(
  (value) => (typeof value === 'number' ? String(value) : value),
  parsed((text): Address | undefined => {
    const [, host, port] = /^(?:(\[[\da-f:.]+\]|[\w.-]*):)?(\d{1,5})$/i.exec(text) ?? [];
    if (port === undefined || Number(port) > 65_535) return undefined;
    return { host: host ? host.replace(/[[\]]/g, '') : '127.0.0.1', port: Number(port) };
  }, 'write a host and port, such as 127.0.0.1:8080'),
);

export function isLoopback(host: string): boolean {
  return host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
}

export const addressRange = z.union([z.cidrv4(), z.cidrv6(), z.ipv4(), z.ipv6()], {
  error: 'write an address or a range, such as 192.0.2.0/24',
});

export const name = z.coerce
  .string()
  .regex(
    /^(?!undefined$|null$)\w[\w.:-]{0,63}$/,
    'give a name of letters, digits, dots and dashes',
  );

/** As browsers write it: in lower case, with no default port and no trailing slash. */
export const origin = parsed((text) => {
  if (text === '*') return text;
  if (!/^[a-z][\w+.-]*:\/\/[^/?#*@\s]+\/?$/i.test(text) || !URL.canParse(text)) return undefined;
  const { protocol, host } = new URL(text);
  return `${protocol}//${host}`;
}, 'write an origin such as https://ward.example, with no path, or "*"');

/** A name as it comes in `Host`, without the scheme or port that it may be written with. */
function toHostName(text: string): string | undefined {
  const host = /^(?:(?:http|ws)s?:\/\/)?(?!\.)([^/?#*@,\s]+)\/?$/i.exec(text.trim())?.[1];
  if (host === undefined || !URL.canParse(`http://${host}`)) return undefined;
  return new URL(`http://${host}`).hostname.replace(/\.$/, '');
}

export const hostName = parsed(toHostName, 'write one name, such as chain.example.org');

/** A name, or with a leading `.` or `*.` a whole domain. */
export const hostPattern = parsed((text) => {
  if (text === '*') return text;
  const host = toHostName(text.replace(/^\*?\./, ''));
  return host && (/^\*?\./.test(text) ? `.${host}` : host);
}, 'write one name such as chain.example.org, a domain such as .example.org, or "*"');

/** A secret that was read from a file often ends in a line break, which no header can carry. */
export const secret = z.string().trim().min(1, 'must not be empty');

export const count = z.int().positive();
