import type { Fleet } from '../consensus/fleet.js';

const meansDrained = (count: number): boolean => count % 2 === 1;

/** Keeps drains in step with the store's, by counting each node's changes. */
export class SharedDrains {
  private readonly counts = new Map<string, number>();

  /** Takes in the store's counts, and returns what they should be. */
  merge(found: Record<string, number>, fleets: readonly Fleet[]): Record<string, number> {
    const merged = new Map(Object.entries(found));
    for (const fleet of fleets) {
      for (const node of fleet.nodes) {
        const { name } = node;
        const last = this.counts.get(name) ?? 0;
        const ours = meansDrained(last) === node.drained ? last : last + 1;
        const count = Math.max(ours, merged.get(name) ?? 0);
        if (count === 0) continue;
        this.counts.set(name, count);
        merged.set(name, count);
        if (meansDrained(count) === node.drained) continue;
        const kind = node.drained ? 'undrain' : 'drain';
        void fleet.setDrained(node, !node.drained);
        fleet.record({ kind, node: name, message: `${name} was ${kind}ed on another balancer` });
      }
    }
    return Object.fromEntries(merged);
  }
}
