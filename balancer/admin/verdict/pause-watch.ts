import type { Clock } from '../../../src/clock.js';

const PAUSE_MS = 3000;
/** Long enough for every probe and agent to be heard from again. */
const DOUBT_MS = 4000;

/**
 * Notices that the balancer itself did not run, as when its host swaps or its container is frozen.
 * Every timeout then fires at once, and nodes and agents look dead though they did nothing wrong.
 */
export class PauseWatch {
  /** The latest pause, and the monotonic time at which it ended. */
  last: { readonly ms: number; readonly endedAt: number } | undefined;
  private ranAt: number;

  constructor(private readonly clock: Clock) {
    this.ranAt = clock.now();
  }

  /** Whether what is seen of the nodes may still be the pause's doing. */
  get isInDoubt(): boolean {
    return this.clock.now() - (this.last?.endedAt ?? -Infinity) < DOUBT_MS;
  }

  /** Call several times a second. Gives the length of a pause that has just ended. */
  check(): number | undefined {
    const now = this.clock.now();
    const ms = now - this.ranAt;
    this.ranAt = now;
    if (ms < PAUSE_MS) return undefined;
    this.last = { ms, endedAt: now };
    return ms;
  }
}
