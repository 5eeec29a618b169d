import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, it, onTestFinished } from 'vitest';
import { parse } from 'yaml';
import { z } from 'zod';
import { loadConfig } from '../../src/config/load-config.js';
import { startFleet } from '../simulator/fleet.js';
import { runCli, scratchDir } from '../support/cli.js';

async function init(...args: string[]) {
  const cwd = scratchDir();
  return {
    ...(await runCli(['init', '--watch', '100ms', ...args], { cwd })),
    cwd,
    file: join(cwd, 'chainvane.yaml'),
  };
}

async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it('writes a private config that loads, with a fresh token, and keeps a node that is down', async () => {
  const { nodes } = await startFleet(3);
  const [a, b, c] = nodes.map(({ url }) => url);
  nodes[1]!.faults = { syncing: true };
  await nodes[2]!.stop();
  const [{ stdout, file }, second] = await Promise.all([
    init(`east=${a}`, b!, c!),
    init(a!, '--json'),
  ]);
  expect(stdout).toMatch(/node2: asch, .*syncing/);
  expect(stdout).toContain('node3: not recognised (refuses connections)');
  expect(stdout).toMatch(/main is forged by east[^]*Problem: node3 refuses connections/);
  expect(readFileSync(file, 'utf8')).not.toMatch(/^ *(blockTime|writers|magic):/m);
  expect(nodes.flatMap(({ bans }) => bans)).toEqual([]);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  const { pools, agents } = loadConfig(file);
  expect(pools.main).toMatchObject({
    chain: 'asch',
    network: nodes[0]!.main.idOf(0),
    nodes: [{ name: 'east', url: a }, { name: 'node2' }, { name: 'node3', url: c }],
  });
  expect(agents.token).toHaveLength(32);
  expect(agents.token).not.toBe(loadConfig(second.file).agents.token);
  expect(stdout + second.stdout).not.toContain(agents.token);
  expect(JSON.parse(second.stdout)).toMatchObject({ chain: 'asch', nodes: [{ name: 'node1' }] });
});

it('recognises an EVM node, and will not pool it with another chain', async () => {
  const block = {
    number: '0x2a',
    hash: `0x${'1'.repeat(64)}`,
    parentHash: `0x${'2'.repeat(64)}`,
    timestamp: '0x1',
  };
  const results: Record<string, unknown> = { eth_chainId: '0x5', eth_getBlockByNumber: block };
  const evm = await serve(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const { id, method } = (await json(request)) as { id: unknown; method: string };
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? false }));
  });
  const { nodes } = await startFleet(1);
  const [alone, mixed] = await Promise.all([init(evm), init(evm, nodes[0]!.url)]);
  expect(loadConfig(alone.file).pools.main).toMatchObject({ chain: 'evm', network: '5' });
  expect(mixed.stderr).toContain('must share one chain and network');
  expect(readdirSync(mixed.cwd)).toEqual([]);
});

it('writes nothing for a web server, a bad or repeated URL, or over an existing file', async () => {
  const site = await serve((_, response) => response.end('<html></html>'));
  const existing = join(scratchDir(), 'mine.yaml');
  writeFileSync(existing, 'mine');
  const results = await Promise.all([
    init(site),
    init(site.replace('http://', '')),
    init(site, `${site}/`),
    init(site, '-c', existing),
  ]);
  expect(results.map(({ stderr }) => stderr)).toEqual(
    ['no node was recognised', 'write a URL such as', 'the same URL', 'never overwritten'].map(
      (text) => expect.stringContaining(text),
    ),
  );
  for (const { code, cwd } of results) expect([code, readdirSync(cwd)]).toEqual([1, []]);
  expect(readFileSync(existing, 'utf8')).toBe('mine');
});

it('points editors to a schema that accepts the config and catches a typo', async () => {
  const { nodes } = await startFleet(1);
  const text = readFileSync((await init(nodes[0]!.url)).file, 'utf8');
  const schemaUrl = new URL(/\$schema=(.*)/.exec(text)![1]!);
  const schema = z.fromJSONSchema(JSON.parse(readFileSync(schemaUrl, 'utf8')));
  const issues = (yaml: string) => schema.safeParse(parse(yaml)).error?.issues;
  expect(issues(text)).toBeUndefined();
  expect(issues(text.replace('127.0.0.1:8080', '8080'))).toBeUndefined();
  expect(issues(text.replace(/network: .*/, 'network: 1'))).toBeUndefined();
  expect(issues(text.replace('dataDir:', 'datadir:'))).toBeDefined();
  expect(issues(text.replace('chain: asch', 'chain: ash'))).toBeDefined();
});
