import { headerOf, type Answer } from '../../src/chains/answer.js';
import { sleep, type Clock } from '../../src/clock.js';
import type { NodeConfig } from '../../src/config/pool-schema.js';
import { THROTTLED } from './transport-errors.js';
import { DAY_MS } from '../../src/duration.js';

/** Requests may run this far ahead of their even spacing, which allows for it. */
const BURST_MS = 100;
const DEFAULT_THROTTLE_MS = 1000;
const LONGEST_THROTTLE_MS = { client: 60_000, balancer: 3_600_000 };
/** A full probe is about four requests, and routine ones may take a quarter of the budget. */
const REQUESTS_FOR_EACH_POLL = 16;

/** How many requests a node may be sent, by its `budget` and by its own `Retry-After`. */
export class RequestBudget {
  limits: NodeConfig['budget'];
  /** Requests so far, probes included. Each call of a batch counts, as providers bill it. */
  total = 0;
  private throttledUntil = -Infinity;
  private barredUntil = -Infinity;
  private day = 0;
  private spentThatDay = 0;
  /** The moment until which the requests so far use up the allowance for each second. */
  private paidUntil = -Infinity;

  constructor(private readonly clock: Clock) {}

  get isMetered(): boolean {
    return this.limits !== undefined;
  }

  /** Requests since midnight UTC. They are counted only against a budget. */
  get spentToday(): number {
    return this.day === this.today ? this.spentThatDay : 0;
  }

  get isSpent(): boolean {
    return this.limits?.perDay !== undefined && this.spentToday >= this.limits.perDay;
  }

  /** The shortest time between routine probes that the budget allows. */
  get pollInterval(): number {
    const { perSecond = Infinity, perDay = Infinity } = this.limits ?? {};
    return REQUESTS_FOR_EACH_POLL * Math.max(1000 / perSecond, DAY_MS / perDay);
  }

  isThrottled(now: number): boolean {
    return now < this.throttledUntil;
  }

  /** The limit is on the balancer itself, so the node gets no request at all. */
  isBarred(now: number): boolean {
    return now < this.barredUntil || this.isSpent;
  }

  /** Whether one more request may go now. They are spread evenly, with next to no burst. */
  hasRoom(now: number): boolean {
    return this.paidUntil - now <= BURST_MS;
  }

  spend(): void {
    this.total++;
    if (!this.limits) return;
    this.spentThatDay = this.spentToday + 1;
    this.day = this.today;
    const { perSecond } = this.limits;
    if (perSecond === undefined) return;
    const spacing = (1000 + BURST_MS) / perSecond;
    this.paidUntil = Math.max(this.paidUntil, this.clock.now()) + spacing;
  }

  /** Takes the next turn, ahead of the requests that wait for one. */
  async reserveProbe(): Promise<void> {
    const now = this.clock.now();
    if (this.isBarred(now)) throw THROTTLED;
    const delay = this.paidUntil - now - BURST_MS;
    this.spend();
    if (delay > 0) await sleep(this.clock, delay);
  }

  /**
   * Heeds a 429, whose `Retry-After` may be seconds or a date. A node may limit each client by
   * itself, so a 429 that is about one `client` only makes it a last resort, and not for long.
   */
  throttle(answer: Answer, about: 'client' | 'balancer'): void {
    const longest = LONGEST_THROTTLE_MS[about];
    const asked = headerOf(answer, 'retry-after') ?? '';
    const ms = Number(asked) * 1000 || Date.parse(asked) - this.clock.wall();
    const until = this.clock.now() + Math.min(ms > 0 ? ms : DEFAULT_THROTTLE_MS, longest);
    this.throttledUntil = Math.max(this.throttledUntil, until);
    if (about === 'balancer') this.barredUntil = Math.max(this.barredUntil, until);
  }

  private get today(): number {
    return Math.floor(this.clock.wall() / DAY_MS);
  }
}
