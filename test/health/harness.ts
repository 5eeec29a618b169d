import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { WebSocket } from 'ws';
import { HealthService } from '../../balancer/health/health-service.js';
import { type Clock, systemClock } from '../../src/clock.js';
import { healthSchema } from '../../src/config/health-schema.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { scratchDir } from '../support/cli.js';

export const TOKEN = 'shared-agent-token';

interface Settings {
  health?: object;
  nodes?: string[];
  shared?: string;
  perNode?: Record<string, string>;
}

/** Writes a user's module into `dir`, and returns its name for the config. */
export function writeModule(dir: string, name: string, body: string) {
  writeFileSync(join(dir, `${name}.mjs`), `export default (context) => { ${body} };`);
  return `./${name}.mjs`;
}

/** The health service on a real store, behind a real listener. */
export async function startHealth(
  options: Settings & { dir?: string; clock?: Clock; port?: number } = {},
) {
  const { dir = scratchDir(), clock = systemClock } = options;
  const store = await HistoryStore.open({ dataDir: dir, clock, onProblem: () => {} });
  const service = new HealthService({
    clock,
    store,
    record: (event) => store.record({ ...event, at: clock.wall() }),
  });
  const configure = async ({
    health,
    nodes = ['a', 'b'],
    shared = TOKEN,
    perNode = {},
  }: Settings) =>
    (
      await service.prepare({
        health: healthSchema.parse({ forecaster: 'none', ...health }),
        baseDir: dir,
        nodes,
        tokens: { shared, perNode: new Map(Object.entries(perNode)) },
      })
    ).commit();
  await configure(options);
  const server = createServer().on('upgrade', (...args) => service.handleUpgrade(...args));
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const url = `ws://127.0.0.1:${port}`;

  let stopping: Promise<void> | undefined;
  const stop = () =>
    (stopping ??= (async () => {
      server.close();
      await service.close();
      await store.close();
    })());
  onTestFinished(stop);

  /** An agent written from the protocol alone. */
  async function connect(node: string | undefined, token = TOKEN, path = '/v1/agent') {
    const socket = new WebSocket(url + path, { headers: { authorization: `Bearer ${token}` } });
    const closed = new Promise<string>((resolve) =>
      socket.on('close', (code, reason) => resolve(`${code} ${reason}`)),
    );
    await once(socket, 'open');
    const send = (frame: object) => socket.send(JSON.stringify(frame));
    if (node !== undefined) send({ type: 'hello', node, cores: 4 });
    const sample = (residual: number, more = {}) =>
      send({ type: 'sample', at: clock.wall(), cpu: 0.5, memory: 0.25, residual, ...more });
    /** Resolves once the balancer has read all that was sent. */
    const settled = () => (socket.ping(), once(socket, 'pong'));
    /** Sends samples until the test ends, as a live agent does. */
    const keepSampling = (residual: number) => {
      const timer = setInterval(() => sample(residual), 100);
      socket.on('close', () => clearInterval(timer));
    };
    return { socket, closed, send, sample, settled, keepSampling };
  }

  const events = (kind: string) => store.recentEvents(1000).filter((event) => event.kind === kind);
  return { service, store, dir, url, port, configure, connect, events, stop };
}
