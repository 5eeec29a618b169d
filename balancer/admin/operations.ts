import { suggest } from '../../src/config/suggest.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Pool } from '../proxy/pool.js';
import type { UpstreamNode } from '../upstream/node.js';
import { AdminError } from './admin-route.js';
import type { AdminHost } from './host.js';
import { statusOf, type NodeStatus, type PoolStatus } from './status.js';
import { drainRisks } from './verdict/drain-guard.js';

/** The risks for which a drain is turned down. */
export type DrainGuard = 'none' | 'reads' | 'reads-and-writes';

export function findNode({ pools }: AdminHost, name: string): { fleet: Fleet; node: UpstreamNode } {
  for (const { fleet } of pools) {
    const node = fleet.nodes.find((candidate) => candidate.name === name);
    if (node) return { fleet, node };
  }
  const names = pools.flatMap(({ fleet }) => fleet.nodes.map((node) => node.name));
  throw new AdminError(404, `There is no such node. ${suggest(name, names)}`);
}

/** The pool of this name, or every pool. A typo must not pass for a pool with nothing to show. */
export function choosePools({ pools }: AdminHost, name: string | undefined): readonly Pool[] {
  if (name === undefined) return pools;
  const chosen = pools.filter((pool) => pool.name === name);
  if (chosen.length > 0) return chosen;
  const names = pools.map((pool) => pool.name).join(', ');
  throw new AdminError(404, `There is no such pool. The pools are ${names}`);
}

export async function drain(host: AdminHost, name: string, guard: DrainGuard): Promise<string> {
  const { fleet, node } = findNode(host, name);
  if (node.drained) return `${name} was drained already`;
  const pool = statusOf(host).pools.find((one) => one.name === fleet.name) as PoolStatus;
  const risks = drainRisks(pool.nodes.find((one) => one.name === name) as NodeStatus, pool);
  const { writes } = risks;
  const reads = risks.reads ?? host.planner.drainConcern(fleet.name, name);
  const risk = reads ?? writes;
  if ((reads && guard !== 'none') || (writes && guard === 'reads-and-writes')) {
    throw new AdminError(409, `${risk ?? ''}. Use --force to drain it all the same`);
  }
  await fleet.setDrained(node, true);
  const message = `${name} was drained${reads ? ' by force' : ''}${risk ? `. ${risk}` : ''}`;
  fleet.record({ kind: 'drain', node: name, message });
  return message;
}

export async function undrain(host: AdminHost, name: string): Promise<string> {
  const { fleet, node } = findNode(host, name);
  if (!node.drained) return `${name} was not drained`;
  await fleet.setDrained(node, false);
  const message = `${name} was undrained`;
  fleet.record({ kind: 'undrain', node: name, message });
  return message;
}

/** Forgets a served height, so that reads may go back to whatever the nodes hold now. */
export function resetHeight(host: AdminHost, pool: string, ledgerName: string): string {
  const fleets = host.pools.map(({ fleet }) => fleet);
  const fleet = fleets.find(({ name }) => name === pool);
  const ledger = fleet?.ledgers.get(ledgerName);
  if (!fleet || !ledger) {
    const known = fleets.flatMap(({ name, ledgers }) =>
      [...ledgers.keys()].map((key) => `${name} ${key}`),
    );
    throw new AdminError(404, `There is no such pool and ledger. Choose from: ${known.join(', ')}`);
  }
  const message = `The served height ${ledger.served.height} was reset by an operator`;
  fleet.record({ kind: 'reset', ledger: ledgerName, message });
  ledger.adopt(undefined);
  return message;
}

export function markNormal(host: AdminHost, name: string, from: number, to: number): string {
  const { fleet } = findNode(host, name);
  if (!(from < to)) {
    throw new AdminError(400, 'Give "from" and "to" as ISO 8601 times, the earlier one first');
  }
  host.health.observe(name, { type: 'normal', from, to });
  const period = `${new Date(from).toISOString()} to ${new Date(to).toISOString()}`;
  const message = `${name} was marked as normal from ${period}`;
  fleet.record({ kind: 'mark-normal', node: name, message });
  return message;
}
