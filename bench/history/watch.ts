import { setTimeout as sleep } from 'node:timers/promises';
import type { NodeStatus } from '../../balancer/admin/status.js';
import type { BalancerProcess } from './balancer-process.js';
import { timestamp } from './history.js';

const POLL_MS = 100;
/** A node that is caught altering answers for the third time is kept out for over 90 s. */
export const PATIENCE_MS = 150_000;

export class NotSeen extends Error {}

export function isDown({ ledgers }: NodeStatus): boolean {
  return Object.values(ledgers).every(({ state }) => state === 'down');
}

/** A resting node is used when no other can serve. */
export function isHealthy({ ledgers }: NodeStatus): boolean {
  return Object.values(ledgers).every(
    ({ state, lag }) => lag === 0 && (state === 'healthy' || state === 'resting'),
  );
}

/** Waits until every balancer has shown each node so, though not all at the same moment. */
export async function untilSeen(
  balancers: readonly BalancerProcess[],
  goal: string,
  isSo: (node: NodeStatus) => boolean,
): Promise<void> {
  const deadline = timestamp() + PATIENCE_MS;
  for (const balancer of balancers) {
    const seen = new Set<string>();
    for (;;) {
      const nodes = (await balancer.status()).pools.flatMap((pool) => pool.nodes);
      for (const { name } of nodes.filter(isSo)) seen.add(name);
      const others = nodes.filter(({ name }) => !seen.has(name));
      if (others.length === 0) break;
      if (timestamp() > deadline) {
        const states = others.map(({ name, ledgers }) => `${name} ${JSON.stringify(ledgers)}`);
        throw new NotSeen(`nodes were not seen ${goal}: ${states.join(', ')}`);
      }
      await sleep(POLL_MS);
    }
  }
}
