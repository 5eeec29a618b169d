import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Pool } from 'undici';
import type { Status } from '../../balancer/admin/status.js';
import type { ListenerUrls } from '../../balancer/server/listeners.js';
import { builtFile } from '../../src/built-file.js';
import type { FleetEvent } from '../../src/events.js';

const FREE_PORT = { listen: '127.0.0.1:0' };

/** `chainvane serve` as a real process, which can be killed and started again on its own data. */
export class BalancerProcess {
  /** Connections to its client port. Undefined from the moment that it is told to stop. */
  connections: Pool | undefined;
  private admin = '';
  private child: ChildProcess | undefined;
  private readonly file: string;

  constructor(
    dir: string,
    settings: Record<string, unknown>,
    private readonly onEvent?: (event: FleetEvent) => void,
  ) {
    const config = { ...FREE_PORT, admin: FREE_PORT, health: { forecaster: 'none' }, ...settings };
    this.file = join(dir, 'chainvane.yaml');
    mkdirSync(dir, { recursive: true });
    writeFileSync(this.file, JSON.stringify(config));
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Resolves once it listens, which is before it has probed any node. */
  async start(): Promise<void> {
    const args = [builtFile('cli/main.js'), 'serve', '--json', '--config', this.file];
    const child = (this.child = spawn(process.execPath, args));
    createInterface(child.stderr).on('line', (line) => {
      if (line.startsWith('{')) this.onEvent?.(JSON.parse(line) as FleetEvent);
      else console.error(line);
    });
    for await (const line of createInterface(child.stdout)) {
      const { listen, admin } = JSON.parse(line) as ListenerUrls;
      this.admin = admin;
      this.connections = new Pool(listen);
      return;
    }
    throw new Error('the balancer did not start');
  }

  async status(): Promise<Status> {
    return (await (await fetch(`${this.admin}/api/status`)).json()) as Status;
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    const { child, connections } = this;
    this.connections = undefined;
    if (child?.kill(signal)) await once(child, 'close');
    await connections?.close();
  }
}
