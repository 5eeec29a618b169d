/** Limits extra attempts to a share of the traffic, so that they cannot multiply an overload. */
export class RetryBudget {
  private tokens: number;
  private refilledAt = 0;

  constructor(private readonly limits: { perRequest: number; perSecond: number; burst: number }) {
    this.tokens = limits.burst;
  }

  earn(): void {
    this.tokens = Math.min(this.limits.burst, this.tokens + this.limits.perRequest);
  }

  spend(now: number): boolean {
    const { burst, perSecond } = this.limits;
    this.tokens = Math.min(burst, this.tokens + ((now - this.refilledAt) * perSecond) / 1000);
    this.refilledAt = now;
    if (this.tokens < 1) return false;
    this.tokens--;
    return true;
  }
}
