import { spawn, type ChildProcessByStdio } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../src/errors.js';
import type { Scope } from './scope.js';

const START_LIMIT_MS = 60_000;
const MS_PER_TICK = 10;

/** A program under test. Its use of the machine is read from Linux's `/proc`. */
export class MeasuredProcess {
  private readonly child: ChildProcessByStdio<null, null, Readable>;
  private lastWords = '';

  constructor(
    scope: Scope,
    private readonly command: string,
    args: readonly string[],
  ) {
    this.child = spawn(command, args, { stdio: ['ignore', 'ignore', 'pipe'] });
    this.child.on('error', (error) => (this.lastWords = `${error.message}. Is it on PATH?`));
    this.child.stderr.on('data', (text: Buffer) => (this.lastWords = text.toString()));
    scope.defer(async () => this.child.kill('SIGKILL') && once(this.child, 'exit'));
  }

  async untilAnswering(url: string): Promise<void> {
    const deadline = performance.now() + START_LIMIT_MS;
    while (this.child.exitCode === null && performance.now() < deadline) {
      const answer = await fetch(url).catch(() => undefined);
      await answer?.arrayBuffer();
      if (answer?.ok) return;
      await sleep(100);
    }
    throw new UserError(`${this.command} did not start: ${this.lastWords}`);
  }

  /** User and system time of all its threads. */
  cpuMs(): number {
    const [user, system] = this.read('stat').split(') ')[1]?.split(' ').slice(11) ?? [];
    return (Number(user) + Number(system)) * MS_PER_TICK;
  }

  /** Resident memory in MB: now, or at its highest so far. */
  memory(which: 'now' | 'peak' = 'now'): number {
    const pattern = which === 'now' ? /VmRSS:\s*(\d+)/ : /VmHWM:\s*(\d+)/;
    return (Number(pattern.exec(this.read('status'))?.[1]) * 1024) / 1e6;
  }

  /** Only steady while the process is idle. */
  sockets(): number {
    return readdirSync(this.path('fd')).filter((descriptor) => {
      try {
        return readlinkSync(this.path(`fd/${descriptor}`)).startsWith('socket:');
      } catch {
        return false; // It was closed meanwhile.
      }
    }).length;
  }

  private read(file: string): string {
    return readFileSync(this.path(file), 'utf8');
  }

  private path(file: string): string {
    return `/proc/${String(this.child.pid)}/${file}`;
  }
}
