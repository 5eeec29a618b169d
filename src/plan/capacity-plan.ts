import type { HourForecast } from './coming-hours.js';
import { HOUR_MS } from './slots.js';

export const PLAN_HOURS = 24;
/** A node whose own work fills it still answers a little, which keeps the count of nodes finite. */
const LEAST_SHARE = 0.02;

/** What a pool's stored history foretells. */
export interface PoolForecast {
  /** The Unix time at which the first hour starts. */
  readonly from: number;
  /** Requests a second in each hour's busiest five minutes. Empty without recent history. */
  readonly demand: readonly HourForecast[];
  readonly knowsDailyCycle: boolean;
  /** Core-seconds that a request takes. */
  readonly cost: number | undefined;
  /** For each node with an agent, the fraction of its CPU that other work will take in each hour. */
  readonly nodes: ReadonlyMap<string, { cores: number; ownLoad: readonly number[] }>;
}

export interface Sizing {
  readonly maxCpu: number;
  readonly nodeCapacity?: number;
}

/** Rates are requests a second. What depends on capacity is null while that is unknown. */
export interface PlannedHour extends HourForecast {
  readonly from: number;
  readonly capacity: number | null;
  /** Nodes of the pool's mean capacity that carry `high`, with none to spare. */
  readonly nodesNeeded: number | null;
  /** Whether the others carry `high` without the strongest node. */
  readonly survivesLoss: boolean | null;
}

/** An hour whose capacity is known. */
export type SizedHour = PlannedHour & { readonly capacity: number; readonly nodesNeeded: number };

export interface PoolPlan {
  readonly pool: string;
  /** How many nodes are in service. */
  readonly nodes: number;
  readonly madeAt: number | null;
  /** Why a part of the plan is missing or assumed. */
  readonly note: string | null;
  readonly hours: readonly PlannedHour[];
  readonly quietest: { readonly from: number; readonly to: number } | null;
  /** Nodes whose memory is heading for its limit. */
  readonly memory: readonly { readonly node: string; readonly fullAt: number }[];
}

export function nodesFor(demand: number, nodeCapacity: number): number {
  return Math.max(1, Math.ceil(demand / nodeCapacity));
}

/** Sets each hour's demand against what the nodes named in `serving` can carry. */
export function planHours(
  forecast: PoolForecast,
  serving: readonly string[],
  { maxCpu, nodeCapacity }: Sizing,
): PlannedHour[] {
  return forecast.demand.map((demand, hour) => {
    const measured = (name: string): number | undefined => {
      const node = forecast.nodes.get(name);
      if (!node || !forecast.cost) return undefined;
      return (node.cores * Math.max(LEAST_SHARE, maxCpu - node.ownLoad[hour]!)) / forecast.cost;
    };
    const meanOf = (names: readonly string[]): number | undefined => {
      const known = names.flatMap((name) => measured(name) ?? []);
      return known.length > 0 ? sum(known) / known.length : undefined;
    };
    const from = forecast.from + hour * HOUR_MS;
    const typical = nodeCapacity ?? meanOf(serving) ?? meanOf([...forecast.nodes.keys()]);
    if (!typical) return { from, ...demand, capacity: null, nodesNeeded: null, survivesLoss: null };
    const each = serving.map((name) => nodeCapacity ?? measured(name) ?? typical);
    return {
      from,
      ...demand,
      capacity: sum(each),
      nodesNeeded: nodesFor(demand.high, typical),
      survivesLoss: each.length > 1 && sum(each) - Math.max(...each) >= demand.high,
    };
  });
}

/** The earliest run of `length` hours in which the pool is expected to be least used. */
export function quietestWindow(
  hours: readonly PlannedHour[],
  length: number,
): PoolPlan['quietest'] {
  const use = hours.map(({ expected, capacity }) => expected / (capacity || 1));
  const totals = use.slice(length - 1).map((_, start) => sum(use.slice(start, start + length)));
  const first = hours[totals.indexOf(Math.min(...totals))];
  return first ? { from: first.from, to: first.from + length * HOUR_MS } : null;
}

/** The first of the next `count` hours that the pool cannot carry. */
export function firstShortHour(
  hours: readonly PlannedHour[],
  count: number,
): SizedHour | undefined {
  return hours
    .slice(0, count)
    .find((hour): hour is SizedHour => hour.capacity !== null && hour.capacity < hour.high);
}

/** Requests a second, for people. */
export function formatRate(rate: number): string {
  return rate.toLocaleString('en-US', { maximumFractionDigits: rate < 1 ? 2 : rate < 100 ? 1 : 0 });
}

function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}
