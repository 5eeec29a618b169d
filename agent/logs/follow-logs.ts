import { resolve } from 'node:path';
import type { Clock, Timer } from '../../src/clock.js';
import { messageOf } from '../../src/errors.js';
import type { LogEvent } from '../../src/health/module.js';
import { streamOf } from '../../src/logs/live/naming.js';
import { toEvent } from '../../src/logs/live/to-event.js';
import { ignorePatterns } from '../../src/logs/reading/entry-reader.js';
import { TemplateMiner } from '../../src/logs/templates/template-miner.js';
import type { LogFrame } from '../../src/protocol/frames.js';
import { readState, statePath, writeState, type LogState } from './state-file.js';
import { Tail, type EntryBatch } from './tail.js';

const POLL_MS = 250;
/** Each poll's mining stops at whichever comes first, so that a flood never delays load samples. */
const BUDGET_MS = 25;
const FRAMES_PER_POLL = 5;
const EVENTS_PER_FRAME = 500;
const BOOKMARK_EVERY_MS = 10_000;

export interface FollowOptions {
  readonly files: readonly string[];
  /** Entries that match one of these regular expressions are not sent. */
  readonly ignore?: readonly string[];
  readonly node: string;
  readonly stateDir?: string;
  readonly clock: Clock;
  send(frame: LogFrame): void;
  warn(message: string): void;
}

/** Follows logs and sends their entries as template ids. No text leaves through `send`. */
export async function followLogs(options: FollowOptions): Promise<{ stop(): Promise<void> }> {
  const path = statePath(options.node, options.stateDir);
  const state = await readState(path);
  // An unwritable folder should stop the agent now, not lose its ids later.
  await writeState(path, state);
  const follower = new Follower(options, path, state);
  await follower.poll();
  return follower;
}

class Follower {
  private readonly miner: TemplateMiner;
  private readonly tails: Tail[];
  /** Entries that were read, and wait for the next poll's budget. */
  private readonly waiting = new Map<Tail, EntryBatch>();
  private readonly problems = new Map<string, string>();
  private saved: { shapes: number; at: number };
  private unsaved = false;
  private polling: Promise<void> | undefined;
  private timer: Timer | undefined;

  constructor(
    private readonly options: FollowOptions,
    private readonly path: string,
    private readonly state: LogState,
  ) {
    this.miner = new TemplateMiner(state.shapes, true);
    this.saved = { shapes: this.miner.size, at: options.clock.now() };
    const streams = new Set(options.files.map((file) => streamOf(resolve(file))));
    const ignore = ignorePatterns(options.ignore);
    this.tails = [...streams].map((stream) => new Tail(stream, state.bookmarks[stream], ignore));
  }

  async poll(): Promise<void> {
    const frames: LogFrame[] = [];
    for (const tail of this.tails) {
      await this.attempt(`follow ${tail.stream}`, () => this.collect(tail, frames));
    }
    this.unsaved ||= frames.length > 0;
    const due = this.unsaved && this.options.clock.now() - this.saved.at > BOOKMARK_EVERY_MS;
    // New ids reach the disk before the balancer, so that a crash cannot reassign them.
    if (due || this.miner.size > this.saved.shapes) await this.save();
    for (const frame of frames) this.options.send(frame);
    this.timer = this.options.clock.after(POLL_MS, () => {
      this.polling = this.poll();
    });
  }

  async stop(): Promise<void> {
    this.timer?.cancel();
    await this.polling;
    this.timer?.cancel();
    await this.save();
    await Promise.all(this.tails.map((tail) => tail.close()));
  }

  private async collect(tail: Tail, frames: LogFrame[]): Promise<void> {
    const { clock } = this.options;
    let budget = BUDGET_MS / this.tails.length;
    for (let i = 0; i < FRAMES_PER_POLL && budget > 0; i++) {
      const batch = this.waiting.get(tail) ?? (await tail.read());
      if (!batch) return;
      const deadline = clock.now() + budget;
      const events: LogEvent[] = [];
      for (const entry of batch.entries) {
        events.push(toEvent(entry, this.miner, this.state.series));
        if (events.length === EVENTS_PER_FRAME || clock.now() > deadline) break;
      }
      budget = deadline - clock.now();
      const entries = batch.entries.slice(events.length);
      if (entries.length > 0) this.waiting.set(tail, { ...batch, entries, skipped: 0 });
      else this.waiting.delete(tail);
      if (events.length + batch.skipped === 0) continue;
      frames.push({ type: 'log', file: batch.path, events, dropped: batch.skipped });
    }
  }

  private async save(): Promise<void> {
    for (const tail of this.tails) {
      const { bookmark } = tail;
      const offset = this.waiting.get(tail)?.entries[0]?.offset;
      if (bookmark)
        this.state.bookmarks[tail.stream] = { ...bookmark, offset: offset ?? bookmark.offset };
    }
    this.saved = { shapes: this.miner.size, at: this.options.clock.now() };
    this.unsaved = false;
    const state = { ...this.state, shapes: [...this.miner.save()] };
    await this.attempt(`save ${this.path}`, () => writeState(this.path, state));
  }

  /** Trouble with logs must not stop the load samples. Each problem is told once. */
  private async attempt(what: string, action: () => Promise<void>): Promise<void> {
    try {
      await action();
      this.problems.delete(what);
    } catch (error) {
      const problem = messageOf(error);
      if (this.problems.get(what) !== problem)
        this.options.warn(`Cannot ${what}, and will keep trying: ${problem}`);
      this.problems.set(what, problem);
    }
  }
}
