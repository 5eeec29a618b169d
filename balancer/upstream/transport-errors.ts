import { field } from '../../src/chains/answer.js';

export const TIMED_OUT = Object.assign(new Error('timed out'), { code: 'ETIMEDOUT' });
export const CANCELLED = new Error('cancelled');
/** A probe was held back or turned away for its rate, which says nothing of the node's chain. */
export const THROTTLED = Object.assign(new Error('throttled'), { code: 'THROTTLED' });
export const TOO_LARGE = Object.assign(new Error('too large'), { code: 'an endless answer' });

const DROPPED = 'dropped the connection';
const FAILURES = new Map([
  ['ECONNREFUSED', 'refuses connections'],
  ['ECONNRESET', DROPPED],
  ['EPIPE', DROPPED],
  ['UND_ERR_SOCKET', DROPPED],
  ['UND_ERR_CONNECT_TIMEOUT', 'does not accept connections in time'],
  ['ENOTFOUND', 'has a host name that does not resolve'],
  [TIMED_OUT.code, 'does not answer in time'],
  [THROTTLED.code, 'is over its request limit'],
]);

/** Words a transport error by its code alone, since a message could quote a URL or a body. */
export function describeFailure(error: unknown): string {
  const code = field(error, 'code');
  if (typeof code !== 'string') return 'gave no usable answer';
  return FAILURES.get(code) ?? `failed with ${code}`;
}

/** A node may close an idle socket just as it is reused, which says nothing of its health. */
export function wasDropped(error: unknown): boolean {
  return describeFailure(error) === DROPPED;
}
