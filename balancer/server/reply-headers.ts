import type { IncomingMessage } from 'node:http';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { AnswerHead } from '../proxy/job.js';
import type { Trace } from '../proxy/trace.js';

const EXPOSED = 'x-request-id, x-chainvane-height, retry-after';

/** An answer's headers, with those that the balancer adds to every reply. */
export function replyHeaders(head: AnswerHead, trace: Trace, request: IncomingMessage): string[] {
  const headers = [...head.headers, 'x-request-id', trace.id];
  if (trace.height >= 0) headers.push('x-chainvane-height', String(trace.height));
  if (trace.source === 'balancer' && headerOf(head, 'access-control-allow-origin') === undefined) {
    // An error holds nothing private. Anything else is as open as the nodes made it.
    if (trace.outcome !== 'good') headers.push('access-control-allow-origin', '*');
  }
  if (request.headers.origin !== undefined) headers.push('access-control-expose-headers', EXPOSED);
  return headers;
}

export function withRefusalHeaders(answer: Answer, { retryAfter, status }: Refusal): Answer {
  const headers = [...answer.headers, 'cache-control', 'no-store'];
  if (retryAfter !== undefined) headers.push('retry-after', String(retryAfter));
  if (status === 401) headers.push('www-authenticate', 'Bearer');
  return { ...answer, headers };
}

/**
 * A browser sends no key with a preflight, and hides the real request's error if the preflight
 * fails. So one that cannot reach a node is granted, and the real request is judged.
 */
export function grantPreflight({ method, headers }: IncomingMessage): Answer | undefined {
  const asked = headers['access-control-request-method'];
  if (method !== 'OPTIONS' || asked === undefined) return undefined;
  const granted = [
    ['access-control-allow-methods', asked],
    ['access-control-allow-headers', headers['access-control-request-headers'] ?? ''],
  ];
  return { status: 204, headers: granted.flat(), body: Buffer.alloc(0) };
}
