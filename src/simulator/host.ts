import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';

/** The machine under a simulated node, which decides how long a query's work takes. */
export interface Host {
  /** Resolves once `ms` milliseconds of one core's work are done. */
  work(ms: number): Promise<void>;
}

/** Has a core for every query, and spends no real CPU. */
export const idleHost: Host = { work: (ms) => sleep(ms) };

const SLICE_MS = 1;

/** Keeps the thread busy. */
export function spin(ms: number): void {
  const end = performance.now() + ms;
  while (performance.now() < end);
}

/** Spends real CPU on this process's one thread, shared in slices between queries. */
export const spinningHost: Host = {
  async work(ms) {
    for (let left = ms; left > 0; left -= SLICE_MS) {
      spin(Math.min(left, SLICE_MS));
      await nextTurn();
    }
  },
};
