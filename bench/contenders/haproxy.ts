import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { freePort } from '../../src/free-port.js';
import { MeasuredProcess } from '../harness/measured-process.js';
import type { Scope } from '../harness/scope.js';
import type { Contender, Upstream } from './contender.js';

/** Weights go up to 256. Large ones let an agent's percentage take effect in fine steps. */
const HIGHEST_WEIGHT = 256;

/** Serves a host's residual load to `agent-check`, which asks five times for each new sample. */
async function agentCheck(scope: Scope, upstream: Upstream): Promise<string> {
  let percent = 100;
  upstream.onSample?.(({ residual }) => (percent = Math.max(1, Math.round(residual * 100))));
  const server = createServer((socket) => {
    socket.on('error', () => socket.destroy()).end(`${percent}%\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scope.defer(() => server.close());
  return `agent-check agent-inter 200ms agent-port ${(server.address() as AddressInfo).port}`;
}

const config = (port: number, healthPath: string, servers: readonly string[]): string => `
global
  nbthread 1
  maxconn 8000
defaults
  mode http
  timeout connect 2s
  timeout client 60s
  timeout server 60s
  retries 2
  option redispatch
listen nodes
  bind 127.0.0.1:${port}
  balance leastconn
  http-reuse always
  option httpchk GET ${healthPath}
  ${servers.join('\n  ')}
`;

export function haproxy({ agent }: { agent: boolean }): Contender {
  return {
    name: agent ? 'HAProxy + agent' : 'HAProxy',
    async start(scope, { upstreams, healthPath }) {
      const mostCores = Math.max(...upstreams.map(({ cores }) => cores));
      const servers = await Promise.all(
        upstreams.map(async (upstream) => {
          const weight = Math.round((HIGHEST_WEIGHT * upstream.cores) / mostCores);
          const check = `check ${agent ? await agentCheck(scope, upstream) : ''}`;
          return `server ${upstream.name} ${new URL(upstream.url).host} weight ${weight} ${check}`;
        }),
      );
      const [file, port] = [join(scope.folder(), 'haproxy.cfg'), await freePort()];
      writeFileSync(file, config(port, healthPath, servers));
      const process = new MeasuredProcess(scope, 'haproxy', ['-db', '-f', file]);
      const url = `http://127.0.0.1:${port}`;
      await process.untilAnswering(url + healthPath);
      return { url, process };
    },
  };
}
