import type { Clock, Timer } from '../clock.js';
import type { Host } from './host.js';

/** What other work does to a host. */
export interface Conditions {
  /** The share of every core that it takes. */
  readonly cpu: number;
  readonly memory: number;
}

export const USUAL_MEMORY = 0.4;

/** However busy a host is, the scheduler leaves the node this much. */
const LEAST_SPEED = 0.05;
/** Above this use of memory the host swaps, and queries wait for the disk with the CPU idle. */
const SWAPPING_FROM = 0.95;

/**
 * A host whose cores are a queueing model, so that a small machine can stand in for a fleet.
 * Queries share the cores equally, and none uses more than one.
 */
export class ModelledHost implements Host {
  private conditions: Conditions = { cpu: 0, memory: USUAL_MEMORY };
  private queries: { left: number; finish: () => void }[] = [];
  private timer: Timer | undefined;
  private updatedAt: number;
  private sampledAt: number;
  private busyMs = 0;

  constructor(
    readonly cores: number,
    private readonly clock: Clock,
  ) {
    this.updatedAt = this.sampledAt = clock.now();
  }

  work(ms: number): Promise<void> {
    return new Promise((finish) => {
      this.advance();
      this.queries.push({ left: ms, finish });
      this.schedule();
    });
  }

  set(conditions: Partial<Conditions>): void {
    this.advance();
    this.conditions = { ...this.conditions, ...conditions };
    this.schedule();
  }

  /** What an agent would report: all use of the CPU since the last call, queries included. */
  sample(): Conditions {
    this.advance();
    const cpu = this.busyMs / Math.max(1, this.updatedAt - this.sampledAt);
    this.busyMs = 0;
    this.sampledAt = this.updatedAt;
    return { cpu: Math.min(1, cpu), memory: this.conditions.memory };
  }

  /** Milliseconds of work that each query gets done in a millisecond. */
  private get speed(): number {
    const { cpu, memory } = this.conditions;
    const notSwapping = Math.min(1, (1 - memory) / (1 - SWAPPING_FROM));
    const perCore = Math.max(LEAST_SPEED, (1 - cpu) * notSwapping);
    return perCore * Math.min(1, this.cores / this.queries.length);
  }

  private advance(): void {
    const elapsed = this.clock.now() - this.updatedAt;
    const done = elapsed * this.speed;
    this.updatedAt += elapsed;
    this.busyMs += elapsed * this.conditions.cpu + (done * this.queries.length) / this.cores;
    for (const query of this.queries) query.left -= done;
    for (const query of this.queries) if (query.left <= 0) query.finish();
    this.queries = this.queries.filter(({ left }) => left > 0);
  }

  private schedule(): void {
    this.timer?.cancel();
    if (this.queries.length === 0) return;
    const least = this.queries.reduce((min, { left }) => Math.min(min, left), Infinity);
    this.timer = this.clock.after(Math.ceil(least / this.speed), () => this.set({}));
  }
}
