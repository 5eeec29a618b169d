import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { storeProgram, StoreServer } from '../../bench/cluster/store-server.js';
import { startFleet } from '../simulator/fleet.js';
import { poolOf, startBalancer } from '../support/balancer.js';

const isSkipped = storeProgram === undefined && process.env.CI !== 'true';
if (isSkipped) console.warn('Skipped: neither valkey-server nor redis-server is on PATH');

/** A test that needs Valkey or Redis. Without one it is skipped, or fails in CI. */
export const storeTest = test.skipIf(isSkipped);

export async function startStore() {
  const store = await new StoreServer().start();
  onTestFinished(() => store.stop());
  return store;
}

/** A path to the store that can hold back whatever matches `holds`. */
export async function startRelay(storeUrl: string) {
  const url = new URL(storeUrl);
  const port = Number(url.port);
  const held: [Socket, Buffer][] = [];
  const relay = { url: '', holds: undefined as RegExp | undefined, held, release };
  const server = createServer((client) => {
    const upstream = connect(port, '127.0.0.1');
    upstream.on('error', () => client.destroy()).pipe(client);
    client.on('error', () => {}).on('close', () => upstream.destroy());
    client.on('data', (chunk) => {
      if (held.length > 0 || relay.holds?.test(chunk.toString())) held.push([upstream, chunk]);
      else upstream.write(chunk);
    });
  });
  function release() {
    relay.holds = undefined;
    for (const [upstream, chunk] of held.splice(0)) upstream.write(chunk);
  }
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  url.port = String((server.address() as AddressInfo).port);
  relay.url = url.href;
  return relay;
}

/** A store, and nodes a, b and c on a chain that moves only when forged. */
export async function startGroup() {
  const store = await startStore();
  const { chain, nodes } = await startFleet(3, { blockTime: 1000, forging: 'manual' });
  const [a, b, c] = nodes;
  return {
    store,
    chain,
    nodes,
    a: a!,
    b: b!,
    c: c!,
    /** Starts a balancer that sees only the nodes `seen`. */
    async join(
      seen = nodes,
      { cluster = {}, dir = undefined as string | undefined, config = {} } = {},
    ) {
      const settings = {
        cluster: { url: store.url, timeout: '20s', ...cluster },
        pools: { main: poolOf(seen, { blockTime: '1s' }) },
        ...config,
      };
      const lb = await startBalancer(settings, { dir, ready: false });
      await expect.poll(() => lb.balancer.takesTraffic && lb.status().ready).toBe(true);
      return { ...lb, settings };
    },
  };
}
