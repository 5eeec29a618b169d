import { z } from 'zod';
import { findBackground } from '../detection/background.js';
import type { TrainingSet } from '../detection/learn.js';
import type { Sequence } from '../detection/model.js';

const JOURNAL_CAPACITY = 20_000;

export const savedJournal = z.object({
  background: z.array(z.int()),
  entries: z.array(
    z.object({
      /** When it reached the balancer. */
      at: z.number(),
      template: z.int(),
      time: z.number().optional(),
      /** Whether it may be learnt from. */
      normal: z.boolean(),
      /** Whether entries were lost just before it. */
      afterGap: z.boolean().optional(),
    }),
  ),
});

type Saved = z.infer<typeof savedJournal>;
type JournalEntry = Saved['entries'][number];

/** One log's recent events, from which its next model is learnt. */
export class Journal {
  private entries: JournalEntry[];
  private readonly background: Set<number>;
  private gap = true;

  constructor(saved?: Saved) {
    this.entries = saved?.entries ?? [];
    this.background = new Set(saved?.background);
  }

  isBackground(template: number): boolean {
    return this.background.has(template);
  }

  add(entry: JournalEntry): void {
    this.entries.push(this.gap ? { ...entry, afterGap: true } : entry);
    this.gap = false;
    if (this.entries.length <= JOURNAL_CAPACITY) return;
    this.forgetBackground(findBackground(this.trainingSet().sequences));
    this.entries = this.entries.slice(-0.75 * JOURNAL_CAPACITY);
  }

  interrupt(): void {
    this.gap = true;
  }

  /** Returns whether that changed anything. */
  mark(from: number, to: number, normal: boolean): boolean {
    let changed = false;
    const last = this.entries.findLastIndex(({ at }) => at <= to);
    for (let i = last; i >= 0 && this.entries[i]!.at >= from; i--) {
      changed ||= this.entries[i]!.normal !== normal;
      this.entries[i]!.normal = normal;
    }
    return changed;
  }

  forgetBackground(templates: readonly number[]): void {
    for (const template of templates) this.background.add(template);
    let gap = false;
    this.entries = this.entries.filter((entry) => {
      gap ||= entry.afterGap ?? false;
      if (this.background.has(entry.template)) return false;
      if (gap) entry.afterGap = true;
      gap = false;
      return true;
    });
  }

  /** How much there is to learn from. */
  measure(): { entries: number; spanMs: number } {
    let [entries, spanMs] = [0, 0];
    for (const run of this.normalRuns()) {
      const [first, last] = [run[0]!, run.at(-1)!];
      entries += run.length;
      spanMs += Math.max(0, (last.time ?? last.at) - (first.time ?? first.at));
    }
    return { entries, spanMs };
  }

  trainingSet(): TrainingSet {
    const sequences = this.sequences(({ time }) => time ?? NaN);
    return { sequences, sessions: false, background: [...this.background] };
  }

  /** The normal entries, timed by their arrival where the log has no clock. */
  timeline(): Sequence[] {
    return this.sequences(({ time, at }) => time ?? at);
  }

  save(): Saved {
    return { background: [...this.background], entries: this.entries };
  }

  private sequences(timeOf: (entry: JournalEntry) => number): Sequence[] {
    return this.normalRuns().map((run) => ({
      templates: run.map(({ template }) => template),
      times: run.map(timeOf),
    }));
  }

  private normalRuns(): JournalEntry[][] {
    const runs: JournalEntry[][] = [];
    this.entries.forEach((entry, i) => {
      if (!entry.normal) return;
      if (entry.afterGap || !this.entries[i - 1]?.normal) runs.push([]);
      runs.at(-1)!.push(entry);
    });
    return runs;
  }
}
