import { type Clock, repeat, type Timer } from '../../src/clock.js';
import { LOW_RESIDUAL } from '../../src/residual-load.js';
import type { HistoryStore } from '../../src/store/history-store.js';
import type { NodeHealth } from './node-health.js';

const CHECK_MS = 60_000;
const FRESH_MS = 300_000;

/** Keeps each node's `outlook` fresh. The store's thread works it out, one node at a time. */
export class OutlookKeeper {
  private readonly madeAt = new WeakMap<NodeHealth, number>();
  private readonly timer: Timer;
  private busy = false;

  constructor(
    private readonly clock: Clock,
    private readonly store: HistoryStore,
    private readonly nodes: () => (readonly [string, NodeHealth])[],
  ) {
    this.timer = repeat(clock, CHECK_MS, () => void this.refresh());
  }

  async refresh(): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    for (const [node, health] of this.nodes()) {
      if (this.clock.now() - (this.madeAt.get(health) ?? -Infinity) < FRESH_MS) continue;
      health.outlook = (await this.store.call('outlook', node, this.clock.wall())) ?? [];
      if (health.outlook.length > 0) this.madeAt.set(health, this.clock.now());
    }
    this.busy = false;
  }

  close(): void {
    this.timer.cancel();
  }
}

/** Says when a pool is expected to run short of headroom. Nodes count by their cores. */
export function headroomWarning(pool: readonly NodeHealth[]): string | undefined {
  const known = pool.filter(({ outlook }) => outlook.length > 0);
  // With most of the pool unknown, a few busy nodes say little of the whole.
  if (known.length * 2 < pool.length) return undefined;
  const allCores = known.reduce((sum, { cores = 1 }) => sum + cores, 0);
  for (const hour of known[0]?.outlook.keys() ?? []) {
    const left = known.reduce(
      (sum, { cores = 1, outlook }) => sum + cores * (outlook[hour] ?? 0),
      0,
    );
    if (left / allCores >= LOW_RESIDUAL) continue;
    const when = hour === 0 ? 'within the hour' : `in about ${hour} h`;
    const percent = Math.round((100 * left) / allCores);
    return `Headroom is expected to be down to ${percent}% ${when}. Add a node, or move other work away.`;
  }
  return undefined;
}
