import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execPath } from 'node:process';
import { WebSocket } from 'ws';
import { stringify } from 'yaml';
import { builtFile } from '../../src/built-file.js';
import { systemClock } from '../../src/clock.js';
import { freePort } from '../../src/free-port.js';
import { AGENT_PATH } from '../../src/protocol/frames.js';
import { HistoryStore } from '../../src/store/history-store.js';
import { MeasuredProcess } from '../harness/measured-process.js';
import type { Scope } from '../harness/scope.js';
import type { Contender, Running, Site, Upstream } from './contender.js';

export interface Variant {
  readonly name?: string;
  /** Keys of the pool's config. What is left out keeps its default. */
  readonly pool?: Readonly<Record<string, unknown>>;
  readonly forecaster?: string;
  /** Top-level keys of the config. */
  readonly config?: Readonly<Record<string, unknown>>;
}

const AGENTS_AT_ONCE = 50;

/** Starts the host's agent, or plays it over the real protocol. */
async function report(scope: Scope, upstream: Upstream, at: string, token: string): Promise<void> {
  if (upstream.pid !== undefined) {
    const flags = ['--balancer', at, '--node', upstream.name, '--pid', `${upstream.pid}`];
    const env = { ...process.env, CHAINVANE_AGENT_TOKEN: token };
    const agent = spawn(execPath, [builtFile('cli/main.js'), 'agent', ...flags], {
      env,
      stdio: 'ignore',
    });
    scope.defer(() => agent.kill());
    return;
  }
  const headers = { authorization: `Bearer ${token}` };
  const socket = new WebSocket(`ws://${at}${AGENT_PATH}`, { headers, handshakeTimeout: 30_000 });
  await once(socket, 'open');
  // The balancer may be stopped first.
  socket.on('error', () => socket.terminate());
  scope.defer(() => socket.terminate());
  socket.send(JSON.stringify({ type: 'hello', node: upstream.name, cores: upstream.cores }));
  upstream.onSample?.((sample) => {
    socket.send(JSON.stringify({ type: 'sample', at: Date.now(), ...sample }));
  });
}

async function storeHistory(dataDir: string, { upstreams, history }: Site): Promise<void> {
  if (!history) return;
  const store = await HistoryStore.open({ dataDir, clock: systemClock, onProblem: console.error });
  upstreams.forEach(({ name }, host) => {
    history(host).forEach((sample, index, { length }) => {
      store.addSample(name, {
        type: 'sample',
        at: Date.now() - (length - index) * 1000,
        ...sample,
      });
    });
  });
  await store.close();
}

export function chainvane(variant: Variant = {}): Contender<Running & { admin: string }> {
  return {
    name: variant.name ?? 'Chainvane',
    async start(scope, site) {
      const { upstreams, blockTime } = site;
      const address = async (): Promise<string> => `127.0.0.1:${await freePort()}`;
      const [listen, admin, agents] = await Promise.all([address(), address(), address()]);
      const [folder, token] = [scope.folder(), randomUUID()];
      const nodes = upstreams.map(({ name, url, cores }) => ({ name, url, cores }));
      const config = {
        listen,
        admin: { listen: admin },
        agents: { listen: agents, token },
        dataDir: join(folder, 'data'),
        pools: { main: { chain: 'asch', blockTime: `${blockTime}ms`, nodes, ...variant.pool } },
        health: { forecaster: variant.forecaster },
        ...variant.config,
      };
      const file = join(folder, 'chainvane.yaml');
      writeFileSync(file, stringify(config));
      await storeHistory(config.dataDir, site);
      const args = [builtFile('cli/main.js'), 'serve', '--config', file];
      const process = new MeasuredProcess(scope, execPath, args);
      await process.untilAnswering(`http://${admin}/readyz`);
      for (let first = 0; first < upstreams.length; first += AGENTS_AT_ONCE) {
        const batch = upstreams.slice(first, first + AGENTS_AT_ONCE);
        await Promise.all(batch.map((upstream) => report(scope, upstream, agents, token)));
      }
      return { url: `http://${listen}`, admin: `http://${admin}`, process };
    },
  };
}
