import type { Refusal } from '../../src/chains/refusal.js';

/** Why the server turns a request away before any pool has seen it. */
export const serverRefusals = {
  badWait: { code: 'bad-wait', status: 400, message: 'x-chainvane-wait must be "confirmed"' },
  badGzip: {
    code: 'bad-encoding',
    status: 400,
    message: 'The body is not what its Content-Encoding says',
  },
  foreignOrigin: {
    code: 'foreign-origin',
    status: 403,
    message: 'Pages on this origin may not use the balancer: add it to cors.origins',
  },
  stalled: { code: 'stalled', status: 408, message: 'The request body stopped arriving' },
  unknownEncoding: {
    code: 'bad-encoding',
    status: 415,
    message: 'Send the body plain, or with Content-Encoding gzip or deflate',
  },
  stopping: { code: 'stopping', status: 503, message: 'The balancer is stopping', retryAfter: 1 },
} as const satisfies Record<string, Refusal>;

export const UNKNOWN_HOST = 'unknown-host';

export function unknownHost(name: string): Refusal {
  const message = `The balancer does not answer to ${name}: if that name is yours, add it to allowedHosts`;
  return { code: UNKNOWN_HOST, status: 403, message };
}
