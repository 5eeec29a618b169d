import type { Clock } from '../../../src/clock.js';
import { formatDuration } from '../../../src/duration.js';
import { MemoryTrend, REMEMBERED_MS } from '../../../src/plan/memory-trend.js';
import { SLOT_MS } from '../../../src/plan/slots.js';
import type { HistoryStore } from '../../../src/store/history-store.js';
import type { HealthService } from '../health-service.js';

/** Traffic is eased off from this long before the limit, more as it nears. */
const EASE_FROM_MS = 15 * 60_000;
/** The node keeps a little traffic, since the forecast may be wrong. */
const MOST_PENALTY = 0.9;
/** Less traffic may slow a leak for a while, so a warning outlasts the trend that raised it. */
const HOLD_MS = 2 * SLOT_MS;
/** A fall this large, as after a restart, ends a warning at once. */
const RELIEF = 0.05;

export interface MemoryWatchOptions {
  readonly clock: Clock;
  readonly store: HistoryStore;
  readonly health: Pick<HealthService, 'node' | 'advise'>;
}

interface Warning {
  readonly fullAt: number;
  /** When the trend last showed, and the memory in use then. */
  readonly seenAt: number;
  readonly memory: number;
}

interface Watched {
  /** Undefined while stored history is being read. */
  trend?: MemoryTrend;
  warning?: Warning;
}

/** Warns of each node whose memory is heading for its limit, and eases traffic off it. */
export class MemoryWatch {
  private watched = new Map<string, Watched>();

  constructor(private readonly options: MemoryWatchOptions) {}

  /** The Unix time at which the node's memory is expected to be full. */
  fullAt(node: string): number | undefined {
    return this.watched.get(node)?.warning?.fullAt;
  }

  /** Completes a sentence that starts with the node's name. */
  describe(node: string): string | undefined {
    const warning = this.watched.get(node)?.warning;
    if (!warning) return undefined;
    const left = warning.fullAt - this.options.clock.wall();
    const when = left > 30_000 ? `in about ${formatDuration(left)}` : 'at any moment';
    const used = Math.round(100 * warning.memory);
    return `is using ${used}% of its memory, and is expected to run out ${when}`;
  }

  /** Takes a reading from each of these nodes, and forgets any other. */
  review(nodes: readonly string[]): void {
    this.watched = new Map(nodes.map((node) => [node, this.watched.get(node) ?? this.watch(node)]));
    for (const [node, watched] of this.watched) this.reviewNode(node, watched);
  }

  private watch(node: string): Watched {
    const watched: Watched = {};
    void this.options.store.call('rollups', node, REMEMBERED_MS / SLOT_MS).then((rollups = []) => {
      watched.trend = new MemoryTrend();
      for (const rollup of rollups) watched.trend.add(rollup);
    });
    return watched;
  }

  private reviewNode(node: string, watched: Watched): void {
    const { clock, health } = this.options;
    const { trend, warning: before } = watched;
    const { sample } = health.node(node).signals;
    const now = clock.wall();
    if (sample) trend?.add({ at: now, memory: sample.memory });
    const fullAt = sample && trend?.fullAt();
    if (sample && fullAt !== undefined) {
      watched.warning = { fullAt, seenAt: now, memory: sample.memory };
    } else if (before) {
      const isRelieved = sample && sample.memory < before.memory - RELIEF;
      if (isRelieved || Math.abs(now - before.seenAt) > HOLD_MS) watched.warning = undefined;
    }

    const { warning } = watched;
    if (warning) {
      const nearness = 1 - Math.max(0, warning.fullAt - now) / EASE_FROM_MS;
      health.advise(node, { penalty: MOST_PENALTY * Math.max(0, nearness) });
    } else if (before) {
      health.advise(node, undefined);
    }
  }
}
