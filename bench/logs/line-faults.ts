import type { LogEvent } from '../../src/health/module.js';
import type { PairTable } from '../../src/logs/detection/pairs.js';

export interface TimedEvent extends LogEvent {
  readonly time: number;
}

/** A log's steps, which faults change in place. Requests are merged back in afterwards. */
export interface Steps {
  readonly events: (TimedEvent | undefined)[];
  /** Milliseconds by which a step, and all after it, is held back. */
  readonly holds: number[];
}

/** Puts a fault at step `i`. Returns how many steps it spans, or 0 if it does not fit there. */
export type Fault = (steps: Steps, i: number, normal: PairTable) => number;

const STALL_MS = 5000;
const SLOW_STEPS = 6;
const SLOW_MS = 700;
const LONGEST_RUN = 16;

const isPrompt = ({ events }: Steps, from: number, to: number): boolean =>
  (events[to]?.time ?? Infinity) - (events[from]?.time ?? 0) <= 1000;

/** Faults that break a pair of neighbouring lines. */
export const SIMPLE_FAULTS: Record<string, Fault> = {
  deleted({ events }, i) {
    events[i] = undefined;
    return 1;
  },
  swapped({ events }, i) {
    const [first, second] = [events[i], events[i + 1]];
    if (!first || !second || first.template === second.template) return 0;
    events[i] = { ...second, time: first.time, offset: first.offset };
    events[i + 1] = { ...first, time: second.time, offset: second.offset };
    return 2;
  },
  delayed({ holds }, i) {
    holds[i] = STALL_MS;
    return 1;
  },
};

/** Faults after which each pair of neighbours, and each gap, still looks normal by itself. */
export const CONTEXT_FAULTS: Record<string, Fault> = {
  'run skipped'(steps, i, normal) {
    const { events } = steps;
    for (let length = 2; length <= LONGEST_RUN && isPrompt(steps, i - 1, i + length); length++) {
      const [before, after] = [events[i - 1], events[i + length]];
      if (!before || !after || !normal.get(before.template, after.template)) continue;
      // Where the same step follows in either case, the run was optional or a repeat.
      if (after.template === events[i]?.template) continue;
      events.fill(undefined, i, i + length);
      return length;
    }
    return 0;
  },
  'run slowed'(steps, i) {
    if (!isPrompt(steps, i - 1, i + SLOW_STEPS - 1)) return 0;
    steps.holds.fill(SLOW_MS, i, i + SLOW_STEPS);
    return SLOW_STEPS;
  },
};
