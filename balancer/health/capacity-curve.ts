import type { LoadSample, Stall } from '../../src/health/module.js';

const STEP_MS = 1000;
/** However busy a host is, the scheduler leaves the node about this much. */
const LEAST_SPEED = 0.05;
/** Past this share of memory in use a host begins to swap or evict, whatever its CPU says. */
const MEMORY_PRESSURE_FROM = 0.9;
/** A stall's margins count as if it came early, or ended late, this often. */
const MARGIN_RISK = 0.1;

/** A sample, with what was worked out when it arrived. */
export interface ReceivedSample {
  readonly sample: LoadSample & { readonly available: number };
  /** Monotonic. Step k of its forecast is the second that ends k seconds after this. */
  readonly arrivedAt: number;
  /** The share of the CPU that our requests could not have had. */
  readonly busy: number;
  /** The residual load that the whole CPU stands for. */
  readonly cpuWeight: number;
}

/** The speed that a node is expected to have for our requests, from moment to moment. 1 is full. */
export class CapacityCurve {
  /** The speed that it has lately had, apart from foreseen stalls. */
  readonly present: number;
  /** Each piece lasts until its monotonic time in `ends`, and the last one for ever. */
  private readonly ends: number[] = [];
  private readonly speeds: number[] = [];

  /** `forecast` is of available load. */
  constructor(received: ReceivedSample, forecast: readonly number[], stalls: readonly Stall[]) {
    const { sample, arrivedAt, busy, cpuWeight } = received;
    const memoryLeft = Math.min(1, (1 - sample.memory) / (1 - MEMORY_PRESSURE_FROM));
    const speedAt = (available: number): number => {
      const rise = cpuWeight > 0 ? (sample.available - available) / cpuWeight : 0;
      return Math.max(LEAST_SPEED, Math.min(1, 1 - busy - rise) * memoryLeft ** 2);
    };

    // A step holds the mean of its second, which blurs a stall's edges. So a step that a stall
    // touches is drawn at the level of the steps around it, and the stall is cut out of that.
    const values = [sample.available, ...forecast];
    const timeOf = (step: number): number => sample.at + step * STEP_MS;
    const isTouched = (step: number): boolean =>
      stalls.some(({ from, to, margin = 0 }) => {
        return from - margin < timeOf(step) && to + margin > timeOf(step - 1);
      });
    const level = Math.max(...values);
    const levels = values.map((value, step) => (isTouched(step) ? level : value));
    this.present = speedAt(levels[0]!);

    const edges = stalls
      .flatMap(({ from, to, margin = 0 }) => [from - margin, from, to, to + margin])
      .filter((edge) => edge > sample.at && edge < timeOf(forecast.length));
    edges.push(...forecast.map((_, step) => timeOf(step + 1)));
    let start = sample.at;
    for (const end of Float64Array.from(new Set(edges)).sort()) {
      const middle = (start + end) / 2;
      const usual = speedAt(levels[Math.ceil((middle - sample.at) / STEP_MS)]!);
      let speed = usual;
      for (const { from, to, depth, margin = 0 } of stalls) {
        if (middle < from - margin || middle > to + margin) continue;
        const risk = middle < from || middle > to ? MARGIN_RISK : 1;
        const stalled = speedAt(level - depth);
        speed = Math.min(speed, 1 / (risk / stalled + (1 - risk) / usual));
      }
      this.ends.push(arrivedAt + end - sample.at);
      this.speeds.push(speed);
      start = end;
    }
    this.ends[this.ends.length - 1] = Infinity;
  }

  /** The mean speed of a request that starts at `now` and needs `workMs` at full speed. */
  meanSpeed(now: number, workMs: number): number {
    const { ends, speeds } = this;
    let piece = 0;
    while (ends[piece]! <= now) piece++;
    let time = now;
    let left = workMs;
    while (left > (ends[piece]! - time) * speeds[piece]!) {
      left -= (ends[piece]! - time) * speeds[piece]!;
      time = ends[piece++]!;
    }
    return time === now ? speeds[piece]! : workMs / (time - now + left / speeds[piece]!);
  }
}
