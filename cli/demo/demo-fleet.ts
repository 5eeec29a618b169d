import { fork, type ChildProcess } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { builtFile } from '../../src/built-file.js';
import { UserError } from '../../src/errors.js';
import { freePort } from '../../src/free-port.js';
import { SimulatedChain } from '../../src/simulator/chain/simulated-chain.js';
import { NodeProcess } from '../../src/simulator/node-process.js';
import { RECORDS } from './clinic.js';

export interface Addresses {
  readonly listen: string;
  readonly admin: string;
  readonly agents: string;
}

export const NODE_NAMES = ['a', 'b', 'c'];
const BLOCK_TIME_MS = 2000;
const QUERY_MS = 4;
const START_LIMIT_MS = 60_000;

/** Three simulated nodes, each with a real agent, behind a real balancer. All are processes. */
export class DemoFleet {
  nodes: readonly NodeProcess[] = [];
  private readonly children: ChildProcess[] = [];
  private readonly folder = mkdtempSync(join(tmpdir(), 'chainvane-demo-'));
  private readonly token = randomUUID();
  readonly configFile = join(this.folder, 'chainvane.yaml');
  private complaints = '';

  /** Resolves once the balancer serves and has heard from every agent. */
  async start(signal: AbortSignal): Promise<Addresses> {
    this.nodes = await NodeProcess.startFleet(
      new SimulatedChain({
        blockTime: BLOCK_TIME_MS,
        steady: true,
        height: 5000,
        recordsHeight: 1200,
      }).options,
      NODE_NAMES.map((name) => ({ name, queryMs: QUERY_MS })),
    );
    const addresses = await this.serve();
    for (const { name, pid } of this.nodes) {
      const watched = ['--pid', String(pid), '--cores', '1'];
      this.run(['agent', '--balancer', addresses.agents, '--node', name, ...watched]).resume();
    }
    const deadline = performance.now() + START_LIMIT_MS;
    while (!(await isReady(addresses.admin, signal))) {
      if (performance.now() > deadline) throw this.failure();
      await sleep(200, undefined, { signal });
    }
    return addresses;
  }

  async stop(): Promise<void> {
    for (const child of this.children.toReversed()) {
      if (child.kill()) await once(child, 'exit');
    }
    await Promise.all(this.nodes.map((node) => node.stop()));
    rmSync(this.folder, { recursive: true, force: true });
  }

  private async serve(): Promise<Addresses> {
    const file = this.configFile;
    const nodes = this.nodes.map(({ name, url }) => ({ name, url }));
    // The rule gives the route its name on the dashboard.
    const routes = [{ match: `GET ${RECORDS}/records/*`, kind: 'read' }];
    const config = {
      listen: `127.0.0.1:${await freePort(8080)}`,
      admin: { listen: `127.0.0.1:${await freePort(8081)}` },
      agents: { listen: '127.0.0.1:0', token: this.token },
      dataDir: join(this.folder, 'data'),
      audit: { file: join(this.folder, 'audit.log'), key: randomUUID() },
      pools: { clinic: { chain: 'asch', blockTime: `${BLOCK_TIME_MS}ms`, nodes, routes } },
    };
    writeFileSync(file, stringify(config));
    const output = this.run(['serve', '--config', file, '--json']);
    for await (const line of createInterface(output)) return JSON.parse(line) as Addresses;
    throw this.failure();
  }

  /** Starts a `chainvane` command, and returns its output. */
  private run(args: readonly string[]): Readable {
    const child = fork(builtFile('cli/main.js'), args, {
      silent: true,
      execArgv: ['--import', pathToFileURL(builtFile('cli/demo/stop-with-parent.js')).href],
      env: { ...process.env, CHAINVANE_AGENT_TOKEN: this.token },
    });
    child.stderr?.on('data', (text: Buffer) => (this.complaints = text.toString()));
    this.children.push(child);
    return child.stdout as Readable;
  }

  private failure(): UserError {
    return new UserError(`the demo's balancer and agents did not start. ${this.complaints}`);
  }
}

async function isReady(admin: string, signal: AbortSignal): Promise<boolean> {
  const status = await fetch(new URL('/api/status', admin), { signal });
  const { pools } = (await status.json()) as { pools: { nodes: { forecast: unknown[] }[] }[] };
  const allReport = pools.every(({ nodes }) => nodes.every(({ forecast }) => forecast.length > 0));
  return allReport && (await fetch(new URL('/readyz', admin), { signal })).ok;
}
