const FAULTS_TO_OPEN = 5;
const FIRST_REST_MS = 1000;
const LONGEST_REST_MS = 30_000;
const RAMP_MS = 10_000;
const FIRST_SHARE = 0.1;

/** Rests a node that keeps failing requests, and lets it back in slowly. */
export class CircuitBreaker {
  private faults = 0;
  private rest = 0;
  private restsUntil = -Infinity;

  isResting(now: number): boolean {
    return now < this.restsUntil;
  }

  /** The part of its usual traffic that the node should get. */
  share(now: number): number {
    return Math.min(1, FIRST_SHARE + Math.max(0, now - this.restsUntil) / RAMP_MS);
  }

  succeeded(): void {
    this.faults = 0;
  }

  failed(now: number): void {
    if (this.isResting(now) || ++this.faults < FAULTS_TO_OPEN) return;
    // The count is not cleared, so the first failure after a rest starts a longer one.
    const relapsed = now < this.restsUntil + RAMP_MS;
    this.rest = relapsed ? Math.min(2 * this.rest, LONGEST_REST_MS) : FIRST_REST_MS;
    this.restsUntil = now + this.rest;
  }
}
