import { z } from 'zod';
import type { Stall } from '../../health/module.js';
import { parseJson } from '../../parse-json.js';
import { type Burst, BurstDetector, startOf } from './bursts.js';
import { findChain } from './find-schedule.js';
import { Schedule } from './schedule.js';

const MAX_SCHEDULES = 8;
const MAX_UNEXPLAINED = 128;
/** In nats. Routing heeds a schedule on less, but a false one here would add to the mean error. */
const CERTAIN_EVIDENCE = 9;
/** In samples. */
const GAP = 3;

const burstSchema = z.object({
  seenAt: z.number(),
  head: z.number(),
  area: z.number().positive(),
  peak: z.number().positive(),
});
const savedSchema = z.object({
  format: z.literal('recurring-work-1'),
  until: z.number(),
  unexplained: z.array(burstSchema),
  schedules: z.array(
    z.object({
      runs: z.array(burstSchema.extend({ turn: z.int() })).min(3),
      evidence: z.number(),
      hits: z.int(),
    }),
  ),
});

/**
 * Learns the jobs that recur in a series of residual load. It keeps bursts rather than samples, so
 * a period of three seconds and one of a day cost the same, and neither need be a whole number.
 */
export class RecurringWork {
  /** The time of the latest sample. */
  until = -Infinity;
  private readonly detector: BurstDetector;
  private schedules: Schedule[] = [];
  /** Bursts that no schedule accounts for, oldest first. */
  private unexplained: Burst[] = [];
  /** Since when a run could not have gone unseen. */
  private clearSince = -Infinity;

  constructor(private readonly stepMs: number) {
    this.detector = new BurstDetector(stepMs);
  }

  /** Starts afresh when `saved` cannot be read, as stored samples will teach most of it again. */
  static restore(saved: Uint8Array | undefined, stepMs: number): RecurringWork {
    const work = new RecurringWork(stepMs);
    const state = saved && parseJson(savedSchema, Buffer.from(saved).toString());
    if (!state) return work;
    work.until = state.until;
    work.unexplained = state.unexplained;
    work.schedules = state.schedules.map(({ runs, evidence, hits }) => {
      const schedule = Object.assign(new Schedule(runs, evidence, stepMs), { hits });
      schedule.advance(state.until, undefined, Infinity);
      return schedule;
    });
    return work;
  }

  save(): Uint8Array {
    const { until, unexplained } = this;
    const schedules = this.schedules.map(({ runs, evidence, hits }) => ({ runs, evidence, hits }));
    return Buffer.from(
      JSON.stringify({ format: 'recurring-work-1', until, unexplained, schedules }),
    );
  }

  observe(value: number, at: number): void {
    const { detector } = this;
    if (Math.abs(at - this.until) > GAP * this.stepMs) {
      // When the clock is set back, no remembered time can be trusted.
      if (at < this.until) [this.schedules, this.unexplained] = [[], []];
      detector.interrupt();
      this.clearSince = at;
    }
    this.until = at;
    const burst = detector.observe(value, at);
    if (burst) this.explain(burst);

    const { open } = detector;
    for (const schedule of this.schedules) schedule.advance(at, open, this.clearSince);
    if (this.schedules.some(({ hasEnded }) => hasEnded)) this.dropEnded();
  }

  /** Each job's next run, and any more within `steps`, soonest first. */
  stalls(steps: number, schedules = this.schedules): Stall[] {
    const { until, stepMs, detector } = this;
    return schedules
      .flatMap((schedule) => schedule.stalls(until, until + steps * stepMs, detector.open))
      .sort((a, b) => a.from - b.from);
  }

  /** What the next value would have been without the known jobs. Call it before `observe`. */
  without(value: number, at: number): number {
    let hidden = 0;
    for (const { from, to, depth, margin = 0 } of this.certainStalls(1)) {
      if (from - margin < at && to + margin > at - this.stepMs) hidden += depth;
    }
    return Math.max(value, Math.min(this.detector.level, value + hidden));
  }

  /** Puts the known jobs back into a forecast of the series without them. */
  addTo(forecast: Float64Array): Float64Array {
    const { until, stepMs } = this;
    const stalls = this.certainStalls(forecast.length);
    return forecast.map((value, step) => {
      const start = until + step * stepMs;
      let drop = 0;
      for (const { from, to, depth, margin = 0 } of stalls) {
        // The latest sample says more about the next than a loosely timed job does.
        if (step === 0 && margin > 2 * stepMs && from > start - stepMs / 2) continue;
        const overlap = Math.min(to, start + stepMs) - Math.max(from, start);
        drop = Math.max(drop, (depth * overlap) / stepMs);
      }
      return drop > 0 ? Math.min(value, this.detector.level - drop) : value;
    });
  }

  private certainStalls(steps: number): Stall[] {
    const certain = this.schedules.filter((it) => it.evidence >= CERTAIN_EVIDENCE && it.isSharp);
    return this.stalls(steps, certain);
  }

  private explain(burst: Burst): void {
    const owner = this.schedules.find((schedule) => schedule.claim(burst));
    const [start, end] = [startOf(burst), startOf(burst) + burst.area / burst.peak];
    for (const schedule of this.schedules) if (schedule !== owner) schedule.excuse(start, end);
    if (owner) return;

    const hasRoom = this.schedules.length < MAX_SCHEDULES;
    const chain = hasRoom ? findChain(burst, this.unexplained, this.stepMs) : undefined;
    if (!chain) return this.keep([burst]);
    this.unexplained = this.unexplained.filter((other) => !chain.bursts.includes(other));
    const runs = chain.bursts.map((run, turn) => ({ ...run, turn }));
    this.schedules.push(new Schedule(runs, chain.evidence, this.stepMs));
  }

  private dropEnded(): void {
    const ended = this.schedules.filter(({ hasEnded }) => hasEnded);
    this.schedules = this.schedules.filter(({ hasEnded }) => !hasEnded);
    // A schedule that never came true was a coincidence, and its bursts may belong to another.
    this.keep(ended.flatMap(({ hits, runs }) => (hits === 0 ? runs : [])));
  }

  /** Large bursts are kept longer than small ones, so that noise cannot push out a daily backup. */
  private keep(bursts: readonly Burst[]): void {
    this.unexplained = [...this.unexplained, ...bursts].sort((a, b) => a.seenAt - b.seenAt);
    while (this.unexplained.length > MAX_UNEXPLAINED) {
      const worth = this.unexplained.map(({ area, seenAt }) => area ** 2 / (this.until - seenAt));
      this.unexplained.splice(worth.indexOf(Math.min(...worth)), 1);
    }
  }
}
