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

const MAX_ROUTES = 256;

/** A breaker for each route, so that what one client provokes cannot rest a node for all others. */
export class RouteBreakers {
  private readonly byRoute = new Map<string, CircuitBreaker>();

  isResting(route: string, now: number): boolean {
    return this.byRoute.size > 0 && this.byRoute.get(route)?.isResting(now) === true;
  }

  /** The routes on which the node is being passed over. */
  resting(now: number): string[] {
    return [...this.byRoute.keys()].filter((route) => this.isResting(route, now));
  }

  succeeded(route: string): void {
    if (this.byRoute.size > 0) this.byRoute.delete(route);
  }

  failed(route: string, now: number): void {
    const { byRoute } = this;
    if (!byRoute.has(route) && byRoute.size < MAX_ROUTES) byRoute.set(route, new CircuitBreaker());
    byRoute.get(route)?.failed(now);
  }
}
