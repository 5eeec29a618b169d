import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startHealth } from '../health/harness.js';
import { configText, poolOf } from '../support/balancer.js';
import { runCli, scratchDir } from '../support/cli.js';

const example = (file: string) => join(import.meta.dirname, '../../examples', file);

const configs = readdirSync(example('')).filter((file) => file.endsWith('.yaml'));

test.for(configs)('%s is a valid config', async (file) => {
  const names = 'CHAINVANE_AGENT_TOKEN CHAINVANE_AUDIT_KEY WARD_KEY RESEARCH_KEY PROVIDER_KEY';
  const env = Object.fromEntries(names.split(' ').map((name) => [name, name.repeat(4)]));
  expect(await runCli(['check', example(file)], { env })).toMatchObject({ code: 0, stderr: '' });
});

test('the example detector penalises a leaking node, and not a steady one', async () => {
  const detectors = [example('memory-leak-detector.js')];
  const { service, connect, events } = await startHealth({ health: { detectors } });
  const [leaking, steady] = [await connect('a'), await connect('b')];
  for (let second = 0; second < 60; second++) {
    steady.sample(0.5, { memory: 0.9 });
    leaking.sample(0.5, { memory: 0.791 + second / 1000 });
  }
  await expect.poll(() => service.node('a').signals.penalty).toBeCloseTo(0.5);
  await expect.poll(() => service.node('b').signals.notes).not.toContain('Watching memory.');
  expect(service.node('b').signals.penalty).toBe(0);
  expect(events('anomaly')).toMatchObject([{ node: 'a', message: expect.stringMatching(/150 s/) }]);
});

/** Answers the few Esplora routes that the test needs, as a node at `height` would. */
async function startEsplora(name: string, height: number) {
  const timestamp = Math.floor(Date.now() / 1000);
  const tip = { height, id: `hash${height}`, previousblockhash: `hash${height - 1}`, timestamp };
  const server = createServer(({ url = '', method }, response) => {
    const asked = Number(/^\/block-height\/(\d+)/.exec(url)?.[1]);
    if (url === '/blocks') response.end(JSON.stringify([tip]));
    else if (url === '/blocks/tip/height') response.end(String(height));
    else if (url === '/tx' && method === 'POST') response.end('txid');
    else if (asked <= height) response.end(`hash${asked}`);
    else response.writeHead(404).end('Block not found');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { name, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

test('the example adapter keeps reads from a node that is behind', async () => {
  const nodes = await Promise.all(
    [99, 100, 100].map((height, at) => startEsplora(`n${at}`, height)),
  );
  const routes = [{ match: '/address-prefix/*', kind: 'deny' }];
  const file = join(scratchDir(), 'chainvane.yaml');
  writeFileSync(file, configText({ pools: { btc: poolOf(nodes, { chain: 'esplora', routes }) } }));
  const child = spawn(process.execPath, [example('esplora-balancer.js'), file]);
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  const { listen } = JSON.parse(String(await once(child.stdout, 'data')));
  const ask = async (path: string, init?: RequestInit) => {
    const response = await fetch(listen + path, init);
    return `${response.status} ${await response.text()}`;
  };

  await expect.poll(() => ask('/blocks/tip/height')).toBe('200 100');
  const heights = await Promise.all(Array.from({ length: 20 }, () => ask('/blocks/tip/height')));
  expect(new Set(heights)).toEqual(new Set(['200 100']));
  expect(await ask('/block-height/100')).toBe('200 hash100');
  expect(await ask('/block-height/101')).toBe('404 Block not found');
  expect(await ask('/tx', { method: 'POST', body: '00' })).toBe('200 txid');
  expect(await ask('/address-prefix/bc1')).toMatch(/^403 /);
  child.kill('SIGTERM');
  expect(await exited).toEqual([0, null]);
});
