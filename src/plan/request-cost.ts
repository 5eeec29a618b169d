/** One node's slots, which all end at the same time. */
export interface NodeSlots {
  readonly cores: number;
  /** The used fraction of its cores. */
  readonly cpu: Float64Array;
  /** Requests a second. */
  readonly rate: Float64Array;
  /** Seconds a second that it spent answering. */
  readonly busy: Float64Array;
}

/** How a node's requests a second and its used cores differed from one slot to the next. */
interface Change {
  readonly rate: number;
  readonly cpu: number;
}

const FEWEST_CHANGES = 12;
const KEPT_SHARE = 0.95;
/** A slope counts when it is this many standard errors over zero. */
const SIGNIFICANCE = 4;

/**
 * Core-seconds that a request takes, or undefined when no measured node has had one. It is the
 * slope of CPU on the request rate, between neighbouring slots, so that a nightly job does not pass
 * for an effect of traffic. While traffic is too even to show a slope, an upper bound stands in: a
 * request takes no more than its share of all CPU used, nor more than its own duration.
 */
export function requestCost(nodes: readonly NodeSlots[]): number | undefined {
  let [requests, used, answering] = [0, 0, 0];
  const changes: Change[] = [];
  for (const { cpu, rate, busy, cores } of nodes) {
    for (let slot = 0; slot < cpu.length; slot++) {
      if (Number.isNaN(cpu[slot]! + rate[slot]!)) continue;
      requests += rate[slot]!;
      used += cores * cpu[slot]!;
      answering += busy[slot]!;
      const change = {
        rate: rate[slot]! - rate[slot - 1]!,
        cpu: cores * (cpu[slot]! - cpu[slot - 1]!),
      };
      if (!Number.isNaN(change.rate + change.cpu)) changes.push(change);
    }
  }
  const cost = Math.min(used / requests, shownSlope(changes) ?? answering / requests);
  return cost > 0 && cost < Infinity ? cost : undefined;
}

/** Fitted again without the worst misses, which are mostly other jobs starting and ending. */
function shownSlope(changes: readonly Change[]): number | undefined {
  if (changes.length < FEWEST_CHANGES) return undefined;
  const rough = fit(changes).slope;
  const misses = Float64Array.from(changes, ({ rate, cpu }) => Math.abs(cpu - rough * rate));
  const limit = misses.toSorted()[Math.floor(KEPT_SHARE * misses.length)]!;
  const { slope, standardError } = fit(changes.filter((_, i) => misses[i]! <= limit));
  return slope > SIGNIFICANCE * standardError ? slope : undefined;
}

/** Least squares through the origin. */
function fit(changes: readonly Change[]): { slope: number; standardError: number } {
  let [xx, xy, yy] = [0, 0, 0];
  for (const { rate, cpu } of changes) {
    xx += rate * rate;
    xy += rate * cpu;
    yy += cpu * cpu;
  }
  const slope = xy / xx;
  const variance = Math.max(0, yy - slope * xy) / (changes.length - 1);
  return { slope, standardError: Math.sqrt(variance / xx) };
}

/** The fraction of a node's CPU that went to other work than this balancer's requests. */
export function ownLoad({ cpu, rate, cores }: NodeSlots, cost: number): Float64Array {
  return cpu.map((used, slot) => Math.max(0, used - (cost * rate[slot]!) / cores));
}
