import type { Clock } from '../../src/clock.js';

/** A clock that moves only when told to. */
export class ManualClock implements Clock {
  private elapsed = 0;
  private readonly timers = new Set<{ due: number; action: () => void }>();

  constructor(public wallAtStart = Date.UTC(2027, 0, 1)) {}

  now = () => this.elapsed;
  wall = () => this.wallAtStart + this.elapsed;

  after(ms: number, action: () => void) {
    const timer = { due: this.elapsed + ms, action };
    this.timers.add(timer);
    return { cancel: () => void this.timers.delete(timer) };
  }

  /** Moves time on, running each timer at its own moment. */
  advance(ms: number) {
    const end = this.elapsed + ms;
    for (;;) {
      const [next] = [...this.timers].filter(({ due }) => due <= end).sort((a, b) => a.due - b.due);
      if (!next) break;
      this.timers.delete(next);
      this.elapsed = Math.max(this.elapsed, next.due);
      next.action();
    }
    this.elapsed = end;
  }
}
