import { Worker } from 'node:worker_threads';
import { builtFile } from '../../src/built-file.js';
import type { Clock } from '../../src/clock.js';
import { formatDuration } from '../../src/duration.js';
import { describeFailure } from '../../src/health/module-failure.js';
import type { LogBatch } from '../../src/health/module.js';
import { SkippedEntries } from '../../src/protocol/skipped-entries.js';
import type { HistoryStore } from '../../src/store/history-store.js';
import type {
  Assessments,
  ModuleSpec,
  ThreadData,
  ThreadRequest,
  Update,
} from './module-messages.js';

const LOAD_TIMEOUT_MS = 60_000;
const CLOSE_TIMEOUT_MS = 5000;
/** Samples and log entries that may wait for a busy module. */
const MAX_BACKLOG = 100_000;

export interface WorkerOptions {
  readonly spec: ModuleSpec;
  readonly clock: Clock;
  readonly store: HistoryStore;
  readonly onAssessments: (assessments: Assessments) => void;
  readonly onFailure: (reason: string) => void;
}

/** One run of a module, on its own thread. It is sent one batch at a time. */
export class ModuleWorker {
  private readonly thread: Worker;
  private readonly exited: Promise<unknown>;
  private readonly progress = new Int32Array(new SharedArrayBuffer(4));
  private lastProgress = 0;
  private progressAt = 0;
  private waiting: Update[] = [];
  private backlog = 0;
  private readonly skipped = new SkippedEntries();
  private busy = false;
  private ended = false;

  constructor(private readonly options: WorkerOptions) {
    const store = options.store.openLine();
    this.thread = new Worker(builtFile('balancer/health/module-thread.js'), {
      workerData: { spec: options.spec, store, progress: this.progress } satisfies ThreadData,
      transferList: [store.port],
      resourceLimits: { maxYoungGenerationSizeMb: 4, maxOldGenerationSizeMb: 512 },
    })
      .on('message', (assessments: Assessments) => {
        this.busy = false;
        if (this.ended) return;
        options.onAssessments(assessments);
        // Samples are held back from routing until their forecasts come.
        if (options.spec.role === 'forecaster' && this.backlog > 0) this.flush();
      })
      .on('error', (error) => this.fail(describeFailure(error, options.spec.source)))
      .on('exit', (code) => this.fail(`its thread ended with code ${code}`));
    this.exited = new Promise((resolve) => this.thread.once('exit', resolve));
  }

  send(update: Update): void {
    const [node, news] = update;
    if (typeof news === 'object' && news.type === 'log') this.sendLog(node, news);
    else {
      this.waiting.push(update);
      this.backlog++;
    }
    if (this.backlog > MAX_BACKLOG) this.fail('it cannot keep up with the fleet');
  }

  /** Sends what has gathered, or checks on the batch that is under way. */
  tick(timeoutMs: number): void {
    const now = this.options.clock.now();
    const progress = Atomics.load(this.progress, 0);
    if (!this.busy || progress !== this.lastProgress) this.progressAt = now;
    this.lastProgress = progress;
    const limit = progress === 0 ? Math.max(timeoutMs, LOAD_TIMEOUT_MS) : timeoutMs;
    if (now - this.progressAt > limit) this.fail(`it gave no answer in ${formatDuration(limit)}`);
    else this.flushIfIdle();
  }

  flushIfIdle(): void {
    if (!this.busy) this.flush();
  }

  /** Lets the module save its state, unless it takes too long. */
  async close(): Promise<void> {
    this.ended = true;
    this.flush();
    this.thread.postMessage('close' satisfies ThreadRequest);
    const deadline = setTimeout(() => void this.thread.terminate(), CLOSE_TIMEOUT_MS);
    await this.exited;
    clearTimeout(deadline);
  }

  /** A flood is shed early, so that it can never cost the module its samples. */
  private sendLog(node: string, batch: LogBatch): void {
    const key = `${node}\n${batch.file}`;
    if (this.backlog > MAX_BACKLOG / 2) return this.skipped.skip(batch, key);
    this.waiting.push([node, this.skipped.pass(batch, key)]);
    this.backlog += 1 + batch.events.length;
  }

  private flush(): void {
    this.thread.postMessage(this.waiting satisfies ThreadRequest);
    this.waiting = [];
    this.backlog = 0;
    this.busy = true;
  }

  private fail(reason: string): void {
    if (this.ended) return;
    this.ended = true;
    void this.thread.terminate();
    this.options.onFailure(reason);
  }
}
