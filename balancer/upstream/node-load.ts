/** A request this long is counted as it runs, since it may span several of an agent's samples. */
const LONG_MS = 200;

/** The traffic that this balancer puts on one node. Leases write it, and policies read it. */
export class NodeLoad {
  inFlight = 0;
  /** The expected milliseconds of all requests in flight. */
  work = 0;
  /** The expected milliseconds of all requests served so far. */
  workDone = 0;
  /** Attempts finished so far. */
  requests = 0;
  /** A moving average, in milliseconds. */
  latency: number | undefined;
  /** Open tunnels and long polls. */
  sessions = 0;
  private readonly longRequests: { ms: number; startedAt: number }[] = [];

  /** `ms` is what the request is expected to take. */
  begin(ms: number, now: number): void {
    this.inFlight++;
    this.work += ms;
    if (ms >= LONG_MS) this.longRequests.push({ ms, startedAt: now });
  }

  /** Corrects what `begin` was told. */
  revise(before: number, ms: number, startedAt: number): void {
    this.work += ms - before;
    this.forgetLong(before, startedAt);
    if (ms >= LONG_MS) this.longRequests.push({ ms, startedAt });
  }

  /** Takes the same `ms` and time that `begin` was given. */
  end(ms: number, startedAt: number, now: number, wasServed: boolean): void {
    const elapsed = now - startedAt;
    this.work = --this.inFlight === 0 ? 0 : this.work - ms;
    this.requests++;
    this.workDone += wasServed ? ms : Math.min(ms, elapsed);
    if (wasServed) this.latency = elapsed + 0.9 * ((this.latency ?? elapsed) - elapsed);
    this.forgetLong(ms, startedAt);
  }

  /** `workDone`, plus the part of each long request that should be done by now. */
  workDoneBy(now: number): number {
    return this.longRequests.reduce(
      (sum, { ms, startedAt }) => sum + Math.min(ms, now - startedAt),
      this.workDone,
    );
  }

  private forgetLong(ms: number, startedAt: number): void {
    if (ms < LONG_MS) return;
    const index = this.longRequests.findIndex((it) => it.startedAt === startedAt && it.ms === ms);
    this.longRequests.splice(index, 1);
  }
}
