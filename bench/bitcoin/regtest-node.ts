import { spawn, type ChildProcess } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../../src/free-port.js';

const [USER, PASSWORD] = ['chainvane', 'regtest'];
export const AUTHORIZATION = `Basic ${Buffer.from(`${USER}:${PASSWORD}`).toString('base64')}`;
/** The same password, salted and hashed. Given this way, a node still writes its cookie file. */
const RPC_AUTH = `${USER}:salt$${createHmac('sha256', 'salt').update(PASSWORD).digest('hex')}`;

const PATIENCE_MS = 60_000;
const POLL_MS = 25;

const ARGUMENTS = [
  '-regtest',
  // It finds no peer by itself, and so never leaves loopback.
  ...['-connect=0', '-dnsseed=0', '-discover=0', '-listenonion=0', '-upnp=0', '-listen=1'],
  // Transactions are passed on at once, not after a random delay.
  '-whitelist=noban@127.0.0.1',
  // From block 432 on, Litecoin's extension blocks would need a peg-in before any more are mined.
  '-vbparams=mweb:0:0',
  ...['-printtoconsole=0', '-par=1', '-keypool=2', '-fallbackfee=0.001', `-rpcauth=${RPC_AUTH}`],
];

export async function until(goal: string, isReached: () => Promise<boolean>): Promise<void> {
  const deadline = performance.now() + PATIENCE_MS;
  while (!(await isReached())) {
    if (performance.now() > deadline) throw new Error(`gave up waiting until ${goal}`);
    await sleep(POLL_MS);
  }
}

/** A real `litecoind` on its private test network. */
export class RegtestNode {
  private process: ChildProcess | undefined;

  private constructor(
    readonly name: string,
    private readonly folder: string,
    private readonly extraArguments: readonly string[],
    readonly peerPort: number,
    readonly rpcPort: number,
  ) {}

  static async create(name: string, parent: string, extra: string[] = []): Promise<RegtestNode> {
    const folder = join(parent, name);
    mkdirSync(folder);
    return new RegtestNode(name, folder, extra, await freePort(), await freePort());
  }

  get origin(): string {
    return `http://127.0.0.1:${this.rpcPort}`;
  }

  /** With the password in it. */
  get url(): string {
    return this.origin.replace('//', `//${USER}:${PASSWORD}@`);
  }

  get cookieFile(): string {
    return join(this.folder, 'regtest', '.cookie');
  }

  get isRunning(): boolean {
    return this.process?.exitCode === null && this.process.signalCode === null;
  }

  async start(): Promise<void> {
    if (this.isRunning) return;
    const { folder, peerPort, rpcPort } = this;
    const own = [`-datadir=${folder}`, `-bind=127.0.0.1:${peerPort}`, `-rpcport=${rpcPort}`];
    this.process = spawn('litecoind', [...ARGUMENTS, ...own, ...this.extraArguments], {
      stdio: ['ignore', 'ignore', 'inherit'],
    });
    await once(this.process, 'spawn');
    await until(`${this.name} answers`, async () => {
      if (!this.isRunning) throw new Error(`litecoind ${this.name} did not start`);
      return this.call('getblockcount').then(
        () => true,
        () => false,
      );
    });
  }

  async stop(signal: NodeJS.Signals = 'SIGKILL'): Promise<void> {
    if (!this.process || !this.isRunning) return;
    this.process.kill(signal);
    await once(this.process, 'exit');
  }

  /** Stops it, and leaves it nothing of its mempool to load at its next start. */
  async dropMempool(): Promise<void> {
    await this.stop('SIGTERM');
    rmSync(join(this.folder, 'regtest', 'mempool.dat'), { force: true });
  }

  /** Asks the node itself, past any balancer. An error rejects. */
  async call<Result = unknown>(method: string, ...params: unknown[]): Promise<Result> {
    const response = await fetch(this.origin, {
      method: 'POST',
      headers: { authorization: AUTHORIZATION },
      body: JSON.stringify({ method, params }),
    });
    const { result, error } = (await response.json()) as { result: Result; error: object | null };
    if (error) throw new Error(`${this.name}: ${method}: ${JSON.stringify(error)}`);
    return result;
  }
}
