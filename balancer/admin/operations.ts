import { writersOf } from '../../src/config/pool-schema.js';
import { suggest } from '../../src/config/suggest.js';
import type { Balancer } from '../balancer.js';
import type { UpstreamNode } from '../upstream/node.js';
import type { Fleet } from '../consensus/fleet.js';
import type { Replica } from '../consensus/replica.js';
import { AdminError } from './admin-route.js';

function findNode({ fleets }: Balancer, name: string): { fleet: Fleet; node: UpstreamNode } {
  for (const fleet of fleets) {
    const node = fleet.nodes.find((candidate) => candidate.name === name);
    if (node) return { fleet, node };
  }
  const names = fleets.flatMap(({ nodes }) => nodes.map((node) => node.name));
  throw new AdminError(404, `There is no such node. ${suggest(name, names)}`);
}

export function drain(balancer: Balancer, name: string, force: boolean): string {
  const { fleet, node } = findNode(balancer, name);
  const loss = node.drained ? undefined : lossWithout(node, fleet);
  if (loss !== undefined && !force) {
    throw new AdminError(409, `${name} is ${loss}. Use --force to drain it all the same`);
  }
  fleet.setDrained(node, true);
  const message = `${name} was drained${loss === undefined ? '' : ` by force, as ${loss}`}`;
  fleet.record({ kind: 'drain', node: name, message });
  return message;
}

export function undrain(balancer: Balancer, name: string): string {
  const { fleet, node } = findNode(balancer, name);
  fleet.setDrained(node, false);
  const message = `${name} was undrained`;
  fleet.record({ kind: 'undrain', node: name, message });
  return message;
}

/** Forgets a served height, so that reads may go back to whatever the nodes hold now. */
export function resetHeight({ fleets }: Balancer, pool: string, ledgerName: string): string {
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
  ledger.serve(undefined, ledger.served.epoch + 1);
  return message;
}

export function markNormal(balancer: Balancer, name: string, from: number, to: number): string {
  const { fleet } = findNode(balancer, name);
  if (Number.isNaN(from) || !(from < to)) {
    throw new AdminError(400, 'Give "from" and "to" as ISO 8601 times, the earlier one first');
  }
  balancer.health.observe(name, { type: 'normal', from, to });
  const period = `${new Date(from).toISOString()} to ${new Date(to).toISOString()}`;
  const message = `${name} was marked as normal from ${period}`;
  fleet.record({ kind: 'mark-normal', node: name, message });
  return message;
}

function lossWithout(node: UpstreamNode, fleet: Fleet): string | undefined {
  const isOnly = (replicas: readonly Replica[]): boolean =>
    replicas.length === 1 && replicas[0]?.node === node;
  for (const { name, holders, usable } of fleet.ledgers.values()) {
    if (isOnly(holders)) return `the last holder of the served height of ${name}`;
    const writers = writersOf(fleet.config, name) ?? [];
    if (isOnly(usable.filter((replica) => writers.includes(replica.node.name)))) {
      return `the last writer of ${name}`;
    }
  }
  return undefined;
}
