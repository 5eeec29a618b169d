/** What the latest requests of some kind came to. */
export interface Errors {
  readonly requests: number;
  readonly failures: number;
  /** How many of the very last ones failed, with no success between them. */
  readonly inARow: number;
}

export const WINDOW_MS = 10_000;
/** Under light traffic the window stretches back until it holds this many requests. */
const ENOUGH_REQUESTS = 20;
export const FORGET_MS = 600_000;

/** The share of requests that fail. Silence is no evidence of health, so it changes nothing soon. */
export class ErrorRate implements Errors {
  requests = 0;
  failures = 0;
  inARow = 0;
  private open = { at: 0, requests: 0, failures: 0 };
  private closed: (typeof this.open)[] = [];

  add(isFailure: boolean): void {
    this.requests++;
    this.open.requests++;
    this.inARow = isFailure ? this.inARow + 1 : 0;
    if (!isFailure) return;
    this.failures++;
    this.open.failures++;
  }

  /** Call about once a second. */
  roll(now: number): void {
    if (this.open.requests > 0) {
      this.closed.push({ ...this.open, at: now });
      this.open = { at: 0, requests: 0, failures: 0 };
    }
    for (let oldest = this.closed[0]; oldest; oldest = this.closed[0]) {
      const isSpare = this.requests - oldest.requests >= ENOUGH_REQUESTS;
      if (now - oldest.at < (isSpare ? WINDOW_MS : FORGET_MS)) break;
      this.closed.shift();
      this.requests -= oldest.requests;
      this.failures -= oldest.failures;
    }
    this.inARow = Math.min(this.inARow, this.failures);
  }
}
