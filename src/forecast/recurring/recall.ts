import type { Clock } from '../../clock.js';
import type { LoadSample, ModuleContext } from '../../health/module.js';
import { RecurringWork } from './recurring-work.js';

/** Enough for three runs of a daily job, where samples are kept for that long. */
const MOST_SAMPLES = 3 * 86_400;
/** Reading history may take this share of the time, so that a large fleet's forecasts go on. */
const TIME_SHARE = 0.2;
const BURST_MS = 500;

/** Brings back what is known of a node's jobs: what was saved, and the samples stored since. */
export class Recall {
  private busyUntil = 0;

  constructor(
    private readonly context: ModuleContext,
    private readonly clock: Clock,
  ) {}

  /** `recent` are the latest samples, which may not be stored yet. Undefined means try later. */
  load(node: string, recent: readonly LoadSample[]): RecurringWork | undefined {
    const started = this.clock.now();
    if (this.busyUntil - started > BURST_MS / TIME_SHARE) return undefined;
    const now = recent.at(-1)!.at;
    let work = RecurringWork.restore(this.context.load(keyOf(node)), 1000);
    if (work.until > now) work = new RecurringWork(1000);
    const missing = Math.min(MOST_SAMPLES, Math.ceil((now - work.until) / 1000) + 1);
    for (const samples of [this.context.history(node, missing), recent]) {
      for (const { at, residual } of samples) {
        if (at > work.until && at <= now) work.observe(residual, at);
      }
    }
    this.busyUntil = Math.max(this.busyUntil, started) + (this.clock.now() - started) / TIME_SHARE;
    return work;
  }

  save(node: string, work: RecurringWork): void {
    this.context.save(keyOf(node), work.save());
  }
}

const keyOf = (node: string): string => `recurring-work/${node}`;
