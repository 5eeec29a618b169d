import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import { freePort } from '../../src/free-port.js';

/** Undefined when neither server is on PATH. */
export const storeProgram = ['valkey-server', 'redis-server'].find(
  (program) => spawnSync(program, ['--version']).status === 0,
);

/** A Valkey or Redis server on a free loopback port. It saves nothing, so it restarts empty. */
export class StoreServer {
  readonly password = 'p@ss/word-of-the-store';
  private port = 0;
  private child: ChildProcess | undefined;

  get url(): string {
    return `redis://:${encodeURIComponent(this.password)}@127.0.0.1:${this.port}`;
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  async start(): Promise<this> {
    if (storeProgram === undefined) throw new Error('install valkey-server or redis-server');
    this.port ||= await freePort();
    const settings = { bind: '127.0.0.1', port: this.port, requirepass: this.password, save: '' };
    const args = Object.entries(settings).flatMap(([key, value]) => [`--${key}`, `${value}`]);
    const child = (this.child = spawn(storeProgram, args, { cwd: tmpdir() }));
    let log = '';
    await new Promise<void>((resolve, reject) => {
      child.on('close', () => reject(new Error(`the store did not start: ${log}`)));
      child.stdout.on('data', (chunk: Buffer) => {
        if ((log += chunk.toString()).includes('Ready to accept connections')) resolve();
      });
    });
    return this;
  }

  signal(signal: NodeJS.Signals): void {
    this.child?.kill(signal);
  }

  async stop(): Promise<void> {
    if (this.child?.kill('SIGKILL')) await once(this.child, 'exit');
  }
}
