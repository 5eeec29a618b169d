import type { Trace } from '../../proxy/trace.js';
import { isFailure } from './outcomes.js';

export const REQUEST_FILTERS = ['all', 'slow', 'failed'] as const;
export type RequestFilter = (typeof REQUEST_FILTERS)[number];

const KEPT = 256;

class Ring {
  private readonly traces: Trace[] = [];
  private next = 0;

  add(trace: Trace): void {
    this.traces[this.next] = trace;
    this.next = (this.next + 1) % KEPT;
  }

  get newestFirst(): Trace[] {
    return [...this.traces.slice(this.next), ...this.traces.slice(0, this.next)].reverse();
  }
}

/** A pool's latest requests. Slow and failed ones are kept apart, or the rest would push them out. */
export class RequestLog {
  slowMs = 1000;
  private readonly rings = { all: new Ring(), slow: new Ring(), failed: new Ring() };

  add(trace: Trace, isLongPoll: boolean): void {
    const { all, slow, failed } = this.rings;
    all.add(trace);
    if (trace.ms >= this.slowMs && !isLongPoll) slow.add(trace);
    if (trace.outcome !== 'good' && isFailure(trace)) failed.add(trace);
  }

  /** Slow is five times the median, but no less than 100 ms and no more than a second. */
  follow(medianMs: number | null): void {
    if (medianMs !== null) this.slowMs = Math.min(1000, Math.max(100, 5 * medianMs));
  }

  list(filter: RequestFilter): Trace[] {
    return this.rings[filter].newestFirst;
  }

  find(id: string): Trace | undefined {
    return REQUEST_FILTERS.flatMap((filter) => this.list(filter)).find((trace) => trace.id === id);
  }
}
