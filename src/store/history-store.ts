import { join, resolve } from 'node:path';
import { MessageChannel, Worker } from 'node:worker_threads';
import { builtFile } from '../built-file.js';
import { type Clock, repeat, type Timer } from '../clock.js';
import { messageOf } from '../errors.js';
import type { FleetEvent } from '../events.js';
import type { LoadSample } from '../health/module.js';
import type { Args, OperationCall, Method, Result, StoreLine, StoreMessage } from './calls.js';
import type { EventQuery, StoredEvent } from './event-search.js';
import { DATABASE_FILE } from './schema.js';
import type { Retention, SampleRow } from './writes.js';

const FLUSH_MS = 1000;
const TIDY_MS = 60_000;
const EVENTS_IN_MEMORY = 1000;
/** So that a flood of denials cannot push out the record of a fork. */
const EVENTS_OF_A_KIND = 200;
/** What may wait for a slow or full disk. Past this, the oldest rows are given up. */
const MAX_WAITING = 5000;

export interface HistoryStoreOptions {
  readonly dataDir: string;
  readonly clock: Clock;
  /** Called when storage goes wrong. The store keeps trying, and never throws. */
  readonly onProblem: (message: string) => void;
}

function keepLatest(rows: unknown[], count: number): void {
  if (rows.length > count) rows.splice(0, rows.length - count);
}

/** The balancer's stored history. SQLite runs on a thread of its own, so no request waits for a disk. */
export class HistoryStore {
  /** What is wrong with storage, in plain words. */
  problem: string | undefined;
  /** Nothing is deleted until this is set. */
  retention: Retention | undefined;

  private readonly worker: Worker;
  private readonly timers: Timer[];
  private readonly replies: ((result: unknown) => void)[] = [];
  private running = true;
  private flushing: Promise<void> | undefined;
  private recent: FleetEvent[] = [];
  private samples: SampleRow[] = [];
  private events: FleetEvent[] = [];

  private constructor(private readonly options: HistoryStoreOptions) {
    this.worker = new Worker(builtFile('src/store/store-thread.js'), {
      workerData: join(resolve(options.dataDir), DATABASE_FILE),
      resourceLimits: { maxYoungGenerationSizeMb: 2 },
    })
      .on('message', (message: StoreMessage) => {
        if ('result' in message) this.replies.shift()?.(message.result);
        else this.setProblem(message.problem);
      })
      .on('error', (error) => this.setProblem(`History is not being saved: ${messageOf(error)}.`))
      .on('exit', () => {
        this.running = false;
        for (const reply of this.replies.splice(0)) reply(undefined);
      });
    this.timers = [
      repeat(options.clock, FLUSH_MS, () => void this.flush()),
      repeat(options.clock, TIDY_MS, () => void this.tidy()),
    ];
  }

  static async open(options: HistoryStoreOptions): Promise<HistoryStore> {
    const store = new HistoryStore(options);
    store.recent = ((await store.call('events', EVENTS_IN_MEMORY)) ?? []).reverse();
    return store;
  }

  record(event: FleetEvent): void {
    this.events.push(event);
    const alike = this.recent.filter(({ kind }) => kind === event.kind);
    if (alike.length >= EVENTS_OF_A_KIND)
      this.recent = this.recent.filter((old) => old !== alike[0]);
    this.recent.push(event);
    keepLatest(this.events, MAX_WAITING);
    keepLatest(this.recent, EVENTS_IN_MEMORY);
  }

  /** Newest first, from memory. */
  recentEvents(limit: number): readonly FleetEvent[] {
    return this.recent.slice(Math.max(0, this.recent.length - limit)).reverse();
  }

  /** Newest first, from all that is stored and all that was waiting to be. */
  async searchEvents(query: EventQuery): Promise<StoredEvent[] | undefined> {
    await this.flushing;
    await this.flush();
    return this.call('searchEvents', query);
  }

  addSample(node: string, { at, cpu, memory, residual, available }: LoadSample): void {
    this.samples.push([node, at, cpu, memory, residual, available]);
    keepLatest(this.samples, MAX_WAITING);
  }

  /** Runs an operation on the store's thread. Undefined once that thread has ended. */
  call<Name extends Method>(method: Name, ...args: Args<Name>): Promise<Result<Name> | undefined> {
    return new Promise((reply) => {
      if (!this.running) {
        reply(undefined);
        return;
      }
      this.replies.push(reply as (result: unknown) => void);
      this.worker.postMessage({ method, args } satisfies OperationCall);
    });
  }

  /** A line for another worker thread to use with `callStore`. */
  openLine(): StoreLine {
    const { port1, port2 } = new MessageChannel();
    const answered = new Int32Array(new SharedArrayBuffer(4));
    this.worker.postMessage({ port: port1, answered } satisfies StoreLine, [port1]);
    return { port: port2, answered };
  }

  async close(): Promise<void> {
    for (const timer of this.timers) timer.cancel();
    await this.flushing;
    await this.flush();
    await this.tidy();
    await this.call('close');
    await this.worker.terminate();
  }

  private flush(): Promise<void> {
    return (this.flushing ??= this.append().finally(() => (this.flushing = undefined)));
  }

  private async append(): Promise<void> {
    const [samples, events] = [this.samples.splice(0), this.events.splice(0)];
    if (samples.length + events.length === 0) return;
    if (await this.call('append', samples, events)) return;
    this.samples = [...samples, ...this.samples].slice(-MAX_WAITING);
    this.events = [...events, ...this.events].slice(-MAX_WAITING);
  }

  private async tidy(): Promise<void> {
    if (this.retention) await this.call('tidy', this.options.clock.wall(), this.retention);
  }

  private setProblem(problem: string | undefined): void {
    this.problem = problem;
    if (problem !== undefined) this.options.onProblem(problem);
  }
}
