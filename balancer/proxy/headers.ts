import type { Call } from '../../src/chains/call.js';
import type { Caller } from './job.js';

const HOP_BY_HOP = [
  'connection',
  'keep-alive',
  'proxy-authenticate',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
];

/** Nodes honour these, so they could turn an allowed request into a denied one. */
const UNTRUSTED_HEADERS = [
  'x-http-method-override',
  'x-http-method',
  'x-method-override',
  'x-original-url',
  'x-rewrite-url',
  'x-forwarded-for',
  'x-forwarded-host',
  'x-forwarded-proto',
  'x-real-ip',
  'forwarded',
];

const NOT_SENT = new Set([
  ...HOP_BY_HOP,
  ...UNTRUSTED_HEADERS,
  'host',
  'content-length',
  'expect',
  'x-chainvane-min-height',
]);
const NOT_RETURNED = new Set([...HOP_BY_HOP, 'x-chainvane-height', 'x-request-id']);

function hasName(pairs: readonly string[], name: string): boolean {
  for (let index = 0; index < pairs.length; index += 2) if (pairs[index] === name) return true;
  return false;
}

/** The client's headers, as they may go to a node that has `nodeHeaders` of its own. */
export function headersToSend(
  call: Call,
  caller: Caller,
  nodeHeaders: readonly string[],
): string[] {
  const headers = nodeHeaders.concat(call.headers ?? []);
  if (!hasName(headers, 'x-forwarded-for')) headers.push('x-forwarded-for', caller.address);
  const received = call.request.headers;
  const { connection } = received;
  const hopByHop =
    connection && connection !== 'keep-alive' ? connection.toLowerCase().split(/ *, */) : undefined;
  for (const name in received) {
    const value = received[name];
    if (typeof value !== 'string' || NOT_SENT.has(name) || name === caller.keyHeader) continue;
    if (hasName(headers, name) || hopByHop?.includes(name)) continue;
    // Answers are judged by their body, and gzip is the one coding that adapters can read.
    if (name !== 'accept-encoding') headers.push(name, value);
    else if (/\bgzip\b(?!; *q=0(\.0*)?(,|$))/.test(value)) headers.push(name, 'gzip');
  }
  return headers;
}

/** Nodes send much the same lines each time, and comparing costs far less than decoding. */
const recentLines: { written: string; name: string; value: string; isReturned: boolean }[] = [];

function spells(bytes: Buffer, text: string): boolean {
  if (bytes.length !== text.length) return false;
  for (let at = 0; at < text.length; at++) if (bytes[at] !== text.charCodeAt(at)) return false;
  return true;
}

/** A node's raw headers as flat pairs, without those that concern only its own connection. */
export function headersToReturn(raw: readonly Buffer[]): string[] {
  const headers: string[] = [];
  for (let index = 0; index < raw.length; index += 2) {
    const [name, value] = [raw[index] as Buffer, raw[index + 1] as Buffer];
    let line = recentLines[index / 2];
    if (!line || !spells(name, line.written)) {
      const written = name.toString('latin1');
      const lower = written.toLowerCase();
      line = { written, name: lower, value: '', isReturned: !NOT_RETURNED.has(lower) };
      recentLines[index / 2] = line;
    }
    if (!line.isReturned) continue;
    if (!spells(value, line.value)) line.value = value.toString('latin1');
    headers.push(line.name, line.value);
  }
  return headers;
}

/** Removes a header from flat pairs, in place. */
export function removeHeader(headers: string[], name: string): void {
  for (let index = headers.length - 2; index >= 0; index -= 2) {
    if (headers[index] === name) headers.splice(index, 2);
  }
}
