import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/config/load-config.js';
import { scratchDir } from '../support/cli.js';

const POOL = `# Café
pools:
  main:
    chain: asch
    nodes:
      - { name: a, url: "http://127.0.0.1:4096" }
`;
const CLIENT = `${POOL}clients:\n  - name: ward\n    key: café\n`;
const parse = (text: string, env = {}) => parseConfig(text, { file: 'c.yaml', env });

function load(bytes: Buffer) {
  const file = join(scratchDir(), 'c.yaml');
  writeFileSync(file, bytes);
  return loadConfig(file);
}

test.each([
  ['UTF-16, as PowerShell writes it', Buffer.from(`\ufeff${CLIENT}`, 'utf16le')],
  ['a byte-order mark and CRLF', Buffer.from(`\ufeff${CLIENT.replaceAll('\n', '\r\n')}`)],
  ['CR alone', Buffer.from(CLIENT.replaceAll('\n', '\r'))],
])('a file in %s is read', (_, bytes) => {
  expect(load(bytes).clients).toMatchObject([{ name: 'ward', key: 'café' }]);
});

test('a value in another encoding is refused, and a comment in it is not', () => {
  expect(() => load(Buffer.from(CLIENT, 'latin1'))).toThrow('c.yaml:9: save the file as UTF-8');
  expect(load(Buffer.from(POOL, 'latin1')).pools).toHaveProperty('main');
});

test('names that look like numbers keep their spelling', () => {
  const { main } = parse(`${POOL.replace('name: a', 'name: 007')}    network: 594e0123`).pools;
  expect([main!.nodes[0]!.name, main!.network]).toEqual(['007', '594e0123']);
});

test('a key from a file may end in a line break', () => {
  const { clients } = parse(CLIENT.replace('key: café', 'key: ${KEY}'), { KEY: 'secret\n' });
  expect(clients![0]!.key).toBe('secret');
});

test.each(['$WARD_KEY', '${WARD_KEY:-none}'])('%s is not taken as a key', (key) => {
  const text = CLIENT.replace('key: café', () => `key: ${key}`);
  expect(() => parse(text, { WARD_KEY: 'secret' })).toThrow('c.yaml:9: write a variable as');
});

test.each([
  'api/chains/records/*',
  'GET http://127.0.0.1:8080/api/chains/records/*',
  'GTE /api/chains/records/*',
  '/api/chains/records/search?name=*',
  '/api/chains/records/records/{id}',
  '/api/chains/records/lab%20results/*',
  'eth_call,eth_getLogs',
])('the denial %s, which could match nothing, is refused', (pattern) => {
  expect(() => parse(`${CLIENT}    deny: ["${pattern}"]`)).toThrow(/deny\.0: would deny nothing/);
  const rule = `${POOL}    routes: [{ match: "${pattern}", kind: deny }]`;
  expect(() => parse(rule)).toThrow(/routes\.0\.match: would deny nothing/);
});

test('the usual denials are taken', () => {
  const deny = ['*', 'debug_*', 'get /api/*', '*/records/:id', 'PUT  /api/chains/records/'];
  expect(parse(`${CLIENT}    deny: ${JSON.stringify(deny)}`).clients![0]!.deny).toHaveLength(5);
});

test("a pool's host may be written as a URL or with a port, but not as a list", () => {
  const hostOf = (written: string) => parse(`${POOL}    host: ${written}`).pools.main!.host;
  expect(['Ward.Example:8080', 'https://ward.example/'].map(hostOf)).toEqual([
    'ward.example',
    'ward.example',
  ]);
  expect(() => hostOf('a.example, b.example')).toThrow('write one name');
});
