import { readFileSync } from 'node:fs';
import { unescape } from 'node:querystring';
import { NodeNotReady } from '../../src/chains/adapter.js';
import { field } from '../../src/chains/answer.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';

/** The flat pairs that go with every request to a node. `cookie` outranks the URL's password. */
export function nodeHeaders({ url, headers }: NodeConfig, cookie?: string): string[] {
  const { username, password } = new URL(url);
  const credentials = cookie ?? (username || password ? unescape(`${username}:${password}`) : '');
  const pairs = Object.entries(headers).flatMap(([name, value]) => [name.toLowerCase(), value]);
  if (!credentials) return pairs;
  return [...pairs, 'authorization', `Basic ${Buffer.from(credentials).toString('base64')}`];
}

/** The `user:password` that a node writes each time it starts. */
export function readCookie(file: string): string {
  try {
    return readFileSync(file, 'utf8').trim();
  } catch (error) {
    const code = String(field(error, 'code'));
    throw new NodeNotReady('down', `has a cookieFile that cannot be read (${code})`);
  }
}
