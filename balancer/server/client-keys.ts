import { hash } from 'node:crypto';
import { unescape } from 'node:querystring';
import type { RequestHeaders } from '../../src/chains/call.js';

const FIRST_SEGMENT = /^\/([^/?]+)\/?/;
const KEY_PARAMETER = /^(?:key|token|(?:x-)?api[-_]?key)=(.+)/i;

/** A request with the balancer's own keys taken out, so that they reach no node and no log. */
export interface KeysTaken {
  readonly hashes: readonly string[];
  readonly url: string;
  /** The headers that must go no further. */
  readonly withheld: readonly string[];
}

/** Hashes are compared, so that timing tells nothing about a key. */
export function hashOfKey(key: string): string {
  return hash('sha256', key);
}

/** Finds the configured keys in a request. Any other credential is meant for a node, and stays. */
export class ClientKeys {
  private readonly hashes: ReadonlySet<string>;
  /** Spares most path segments from being hashed. */
  private readonly shortest: number;

  constructor(keys: readonly string[]) {
    this.hashes = new Set(keys.map(hashOfKey));
    this.shortest = Math.min(...keys.map((key) => key.length));
  }

  take(url: string, headers: RequestHeaders): KeysTaken {
    const hashes: string[] = [];
    const isKey = (text: string): boolean => {
      if (text.length < this.shortest) return false;
      const keyHash = hashOfKey(text);
      return this.hashes.has(keyHash) && hashes.push(keyHash) > 0;
    };
    // A page that was loaded under a key names that address in each of its requests.
    const withheld = ['x-api-key', 'referer'];
    const { 'x-api-key': apiKey, authorization } = headers;
    if (typeof apiKey === 'string') secretsIn(apiKey).some(isKey);
    if (typeof authorization === 'string' && secretsIn(authorization).some(isKey)) {
      withheld.push('authorization');
    }
    const rest = withoutKeyParameters(withoutKeySegment(url, isKey), isKey);
    return { hashes, url: rest, withheld };
  }
}

/** Basic auth may carry the key as the password, as the user, or as both with their colon. */
function secretsIn(header: string): string[] {
  if (!/^basic /i.test(header)) return [header.replace(/^bearer +/i, '')];
  const pair = Buffer.from(header.slice('basic '.length), 'base64').toString();
  const [user = ''] = pair.split(':', 1);
  return [pair.slice(user.length + 1), user, pair];
}

function withoutKeySegment(url: string, isKey: (text: string) => boolean): string {
  const [taken, segment] = FIRST_SEGMENT.exec(url) ?? [];
  return taken && segment && isKey(unescape(segment)) ? `/${url.slice(taken.length)}` : url;
}

/** The other parameters stay as they were written. */
function withoutKeyParameters(url: string, isKey: (text: string) => boolean): string {
  const start = url.indexOf('?');
  if (start < 0) return url;
  const parameters = url.slice(start + 1).split('&');
  const kept = parameters.filter((parameter) => {
    const value = KEY_PARAMETER.exec(parameter)?.[1];
    return value === undefined || !isKey(unescape(value));
  });
  if (kept.length === parameters.length) return url;
  return url.slice(0, start) + (kept.length > 0 ? `?${kept.join('&')}` : '');
}
