import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Clock, Timer } from '../../src/clock.js';

/** The event loop gets a turn this often, so that Ctrl-C still works. */
const TIMERS_PER_TURN = 200;

/** Jumps from one timer to the next, so that minutes pass in a moment. */
export class VirtualClock implements Clock {
  private time = 0;
  private fired = 0;
  /** Latest first. */
  private readonly timers: { due: number; action: () => void }[] = [];

  now = (): number => this.time;
  wall = (): number => Date.UTC(2027, 0, 1) + this.time;

  after(ms: number, action: () => void): Timer {
    const { timers } = this;
    const timer = { due: this.time + ms, action };
    timers.splice(timers.findLastIndex(({ due }) => due > timer.due) + 1, 0, timer);
    return {
      cancel() {
        const index = timers.lastIndexOf(timer);
        if (index >= 0) timers.splice(index, 1);
      },
    };
  }

  async runUntil(time: number): Promise<void> {
    for (let next = this.timers.at(-1); next && next.due <= time; next = this.timers.at(-1)) {
      this.timers.pop();
      this.time = next.due;
      next.action();
      // Promises that the timer settled must run before time moves on.
      await (++this.fired % TIMERS_PER_TURN === 0 ? nextTurn() : undefined);
    }
    this.time = time;
  }
}
