import { fork, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, renameSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { Pool } from 'undici';
import type { Status } from '../../balancer/admin/status.js';
import type { ListenerUrls } from '../../balancer/server/listeners.js';
import { builtFile } from '../../src/built-file.js';
import type { FleetEvent } from '../../src/events.js';
import type { DirectLoad } from './direct-readers.js';
import type { ReadBatch } from './read-log.js';

const FREE_PORT = { listen: '127.0.0.1:0' };

export interface Launch {
  readonly file: string;
  readonly config: string;
  readonly direct: DirectLoad | undefined;
  readonly tracksWrites: boolean;
}

export interface Progress {
  readonly batch: ReadBatch;
  /** The ids of the writes that it is following, and of those that it has given up. */
  readonly pending: readonly string[];
  readonly lost: readonly string[];
}

export type Message =
  | { readonly type: 'listening'; readonly urls: ListenerUrls }
  | { readonly type: 'event'; readonly event: FleetEvent }
  | ({ readonly type: 'progress' } & Progress);

interface Options extends Partial<Pick<Launch, 'direct' | 'tracksWrites'>> {
  readonly onEvent?: (event: FleetEvent) => void;
  readonly onProgress?: (progress: Progress) => void;
}

/** A balancer as a real process, which can be killed and started again on its own data. */
export class BalancerProcess {
  /** Connections to its client port. Undefined from the moment that it is told to stop. */
  connections: Pool | undefined;
  /** The ids of the writes that it was following when it was last heard from. */
  pending: readonly string[] = [];
  private admin = '';
  private child: ChildProcess | undefined;
  private isReading = false;
  private isStateBlocked = false;
  private readonly launch: Launch;
  private readonly stateFile: string;

  constructor(
    dir: string,
    settings: Record<string, unknown>,
    private readonly options: Options = {},
  ) {
    const { direct, tracksWrites = true } = options;
    const defaults = { ...FREE_PORT, admin: FREE_PORT, health: { forecaster: 'none' } };
    const config = JSON.stringify({ ...defaults, ...settings, dataDir: dir });
    this.launch = { file: join(dir, 'chainvane.yaml'), config, direct, tracksWrites };
    this.stateFile = join(dir, 'state.json');
    mkdirSync(dir, { recursive: true });
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  /** Resolves once it listens, which is before it has probed any node. */
  async start(): Promise<void> {
    this.unblockState();
    const child = (this.child = fork(builtFile('bench/history/balancer-main.js'), {
      execArgv: [],
    }));
    child.send(this.launch);
    const { listen, admin } = await new Promise<ListenerUrls>((resolve, reject) => {
      child.once('exit', () => reject(new Error('the balancer did not start')));
      child.on('message', (message: Message) => {
        if (message.type === 'listening') return resolve(message.urls);
        if (message.type === 'event') return this.options.onEvent?.(message.event);
        this.pending = message.pending;
        this.options.onProgress?.(message);
      });
    });
    this.admin = admin;
    this.connections = new Pool(listen);
    if (this.isReading) this.startReading();
  }

  /** Starts the readers inside it, now and after each restart. */
  startReading(): void {
    this.isReading = true;
    this.child?.send('read');
  }

  /** A folder in the file's place stops even root from writing it. */
  blockState(): void {
    this.isStateBlocked = true;
    for (;;) {
      if (existsSync(this.stateFile)) renameSync(this.stateFile, `${this.stateFile}.old`);
      // The balancer may write the file again between the two steps.
      try {
        mkdirSync(this.stateFile);
        return;
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
      }
    }
  }

  /** Puts back the file as it was last written. */
  unblockState(): void {
    if (!this.isStateBlocked) return;
    this.isStateBlocked = false;
    rmdirSync(this.stateFile);
    if (!existsSync(this.stateFile)) renameSync(`${this.stateFile}.old`, this.stateFile);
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
