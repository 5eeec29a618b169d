import { hash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { isLoopback } from '../../src/config/values.js';
import { AdminError } from './admin-route.js';

/** Throws unless the request may read or drive the balancer. */
export function guardAdmin({ headers }: IncomingMessage, token: string | undefined): void {
  const { host = '', origin, authorization = '' } = headers;
  const site = headers['sec-fetch-site'];
  const isForeign =
    (origin !== undefined && origin.replace(/^https?:\/\//, '') !== host) ||
    site === 'cross-site' ||
    site === 'same-site';
  if (isForeign) throw new AdminError(403, 'Pages on other origins may not use the admin API');

  if (token === undefined) {
    // Any web page can point a name of its own at loopback, and is then on the same origin.
    if (isLoopback(host.replace(/:\d+$/, '').replace(/^\[|\]$/g, ''))) return;
    throw new AdminError(403, 'Without admin.token, only a loopback address may be asked for');
  }
  // Hashes are compared, so that timing tells nothing about the token.
  if (hash('sha256', authorization.replace(/^bearer +/i, '')) !== hash('sha256', token)) {
    throw new AdminError(401, 'The admin token is missing or wrong');
  }
}
