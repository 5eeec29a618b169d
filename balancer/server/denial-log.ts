import { refusals } from '../../src/chains/refusal.js';
import type { Clock, Timer } from '../../src/clock.js';
import type { RecordEvent } from '../../src/events.js';
import type { AccessObserver } from '../proxy/incoming.js';
import type { Trace } from '../proxy/trace.js';
import { serverRefusals, UNKNOWN_HOST } from './refusals.js';

const REASONS = new Map([
  [refusals.denied.code, 'the route is denied'],
  [refusals.badPath.code, 'the path is malformed'],
  [refusals.unknownCaller.code, 'no valid key or certificate'],
  [refusals.rateLimited.code, 'over its rate limit'],
  [refusals.overBudget.code, 'over its share of the memory'],
  [serverRefusals.foreignOrigin.code, 'its web page is not in cors.origins'],
  [UNKNOWN_HOST, 'the name that it asked for is not in allowedHosts'],
]);
const WINDOW_MS = 10_000;
const MAX_KINDS = 100;

/** Records every denial. Repeats are counted and recorded together, so a flood fills no disk. */
export class DenialLog implements AccessObserver {
  private readonly repeats = new Map<string, { count: number; pool?: string }>();
  private timer: Timer | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly record: RecordEvent,
  ) {}

  finished(trace: Trace, _: unknown, address: string | undefined): void {
    const reason = trace.outcome === 'good' ? undefined : REASONS.get(trace.outcome);
    if (reason === undefined) return;
    const caller = trace.client ?? address ?? 'an unknown address';
    this.add(`${trace.route} from ${caller}: ${reason}`, trace.pool || undefined);
  }

  add(denial: string, pool?: string): void {
    const isCrowded = this.repeats.size >= MAX_KINDS && !this.repeats.has(denial);
    const what = isCrowded ? 'requests of other kinds' : denial;
    const repeat = this.repeats.get(what);
    if (repeat) {
      repeat.count++;
      return;
    }
    this.repeats.set(what, { count: 0, pool });
    this.record({ kind: 'denial', pool, message: `Denied ${what}` });
    this.timer ??= this.clock.after(WINDOW_MS, () => this.flush());
  }

  flush(): void {
    this.timer?.cancel();
    this.timer = undefined;
    for (const [what, { count, pool }] of this.repeats) {
      if (count > 0)
        this.record({ kind: 'denial', pool, message: `Denied ${count} more: ${what}` });
    }
    this.repeats.clear();
  }
}
