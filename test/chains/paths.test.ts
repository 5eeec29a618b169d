import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isAmbiguous, normalizePath } from '../../src/chains/normalize-path.js';
import { RoutePattern } from '../../src/config/route-rules.js';
import { fuzzing } from '../support/fuzzing.js';

const seeded = fuzzing(500);
const letter = (character: string) =>
  fc.constantFrom(character, character.toUpperCase(), `%${character.charCodeAt(0).toString(16)}`);
const separator = fc.constantFrom('/', '//', '/./', '/x/../', '/%2e/', '/x/%2E%2e/');

test('every spelling of a path has the same normal form', () => {
  const path = '/api/delegates/forging/enable';
  const parts = [...path].map((character) => (character === '/' ? separator : letter(character)));
  const spelling = fc.tuple(...parts, fc.constantFrom('', '/', '?a=/../b'));
  fc.assert(
    fc.property(spelling, (pieces) => normalizePath(pieces.join('')) === path),
    seeded,
  );
});

test('a path that is let through has the segments that a node will see', () => {
  const pieces = fc.constantFrom('/', 'a', '.', '%2e', '%2F', '\\', '%5c', '%', '%25', '#', '%00');
  fc.assert(
    fc.property(fc.string({ unit: pieces }), (rest) => {
      const url = `/${rest}`;
      const normal = normalizePath(url);
      if (normal === undefined || isAmbiguous(url)) return;
      const segments = (path: string) => path.split('/').filter(Boolean);
      expect(segments(normal)).toEqual(
        segments(url).map((part) => decodeURIComponent(part).toLowerCase()),
      );
    }),
    seeded,
  );
});

test.each([
  ['GET /a/:id', 'HEAD', '/a/1', true],
  ['GET /a/:id', 'POST', '/a/1', false],
  ['GET /a/:id', 'GET', '/a/1/2', false],
  ['post /A/b/', 'POST', '/a/b', true],
  ['/a/*', 'PUT', '/a', true],
  ['/a/*', 'PUT', '/a/b/c', true],
  ['/a/*', 'PUT', '/ab', false],
  ['/a.b', 'GET', '/axb', false],
  ['eth_get*', 'POST', 'eth_getlogs', true],
])('%s against %s %s is %s', (pattern, method, name, matches) => {
  expect(new RoutePattern(pattern).matches(method, [name])).toBe(matches);
});
