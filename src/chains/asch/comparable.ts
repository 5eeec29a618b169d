import { jsonOf, type Answer } from '../answer.js';
import { saysNotFound } from './answers.js';
import type { AschCall } from './asch-call.js';

/** In Asch's own routes: what depends on the node's pool or tip, or was added by a release. */
const VARIES =
  /^(unconfirmed\w*|confirmations|latestBlock|_version_|feeType|payloadLength|stateHash|contractStateHash)$/;

/** An answer without what honest nodes differ in: the order of keys, and the fields above. */
export function comparable(call: AschCall, answer: Answer): string {
  const body = jsonOf(answer);
  if (body === undefined) return answer.body.toString('latin1');
  if (saysNotFound(body)) return 'not found';
  const isKept = ([key, value]: [string, unknown]): boolean =>
    !call.builtIn ||
    // A block's `version` is a number, and the node's own is an object.
    !(value === null || VARIES.test(key) || (key === 'version' && typeof value === 'object'));
  return JSON.stringify(body, (_, value: unknown) => {
    if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
    const entries = Object.entries(value).filter(isKept);
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
