import { posix } from 'node:path';

const NEEDS_WORK = /[%\\]|\/[/.]/;
const CONTROL_CHARACTER = /\p{Cc}/u;

export function pathOf(url: string): string {
  const end = url.indexOf('?');
  return end < 0 ? url : url.slice(0, end);
}

export function queryOf(url: string): URLSearchParams {
  return new URLSearchParams(url.slice(pathOf(url).length));
}

/**
 * The one spelling of a URL's path that rules are matched against: decoded, in lower case, and
 * without dot segments, doubled slashes or a trailing slash. Undefined when it is malformed.
 */
export function normalizePath(url: string): string | undefined {
  let path = pathOf(url);
  // Express drops a fragment before it routes, so one would hide a path from exact rules.
  if (!path.startsWith('/') || url.includes('#')) return undefined;
  if (NEEDS_WORK.test(path)) {
    try {
      path = decodeURIComponent(path);
    } catch {
      return undefined;
    }
    if (CONTROL_CHARACTER.test(path)) return undefined;
    path = posix.normalize(path.replaceAll('\\', '/'));
  }
  return (path.length > 1 && path.endsWith('/') ? path.slice(0, -1) : path).toLowerCase();
}

const CHANGES_SHAPE = /\\|%2f|%5c|\/(?:\.|%2e){1,2}(?:\/|$)/i;

/**
 * Whether a node might split this path into other segments than `normalizePath` does.
 * Express resolves no dot segments, so `/records/..` can reach a handler that `/` would not.
 */
export function isAmbiguous(url: string): boolean {
  return CHANGES_SHAPE.test(pathOf(url));
}

/** A path without the segments that look like identifiers, which seldom change its cost. */
export function shapeOf(path: string): string {
  return path.slice(0, 200).replace(/\/[^/]*[^a-z/-][^/]*/g, '/');
}
