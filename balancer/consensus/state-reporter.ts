import type { UpstreamNode } from '../upstream/node.js';
import type { Fleet, FleetServices } from './fleet.js';
import type { Replica } from './replica.js';
import { describeReplica, type ReplicaState } from './replica-state.js';

/** Too frequent to be worth a line in the timeline. */
const ROUTINE = new Set<ReplicaState>(['unknown', 'healthy', 'behind', 'throttled']);

/** Turns changes of node state into events, and tells the health modules which nodes are well. */
export class StateReporter {
  private readonly trouble = new WeakMap<Replica, ReplicaState | undefined>();
  private readonly conditions = new WeakMap<UpstreamNode, string>();

  constructor(
    private readonly fleet: Fleet,
    private readonly health: FleetServices['health'],
  ) {}

  report(): void {
    const { ledgers, nodes, time, record, name: pool, clock } = this.fleet;
    const unwell = new Set<UpstreamNode>();
    for (const ledger of ledgers.values()) {
      for (const replica of ledger.replicas) {
        const { state, reason } = describeReplica(replica, ledger, time);
        const { name } = replica.node;
        const trouble = ROUTINE.has(state) ? undefined : state;
        if (ledger === this.fleet.main && (trouble ?? state === 'unknown'))
          unwell.add(replica.node);
        if (trouble === this.trouble.get(replica)) continue;
        this.trouble.set(replica, trouble);
        const kind = trouble ?? 'recovered';
        record({ kind, ledger: ledger.name, node: name, message: `${name} ${reason}` });
      }
    }
    for (const node of nodes) {
      const condition = { healthy: !unwell.has(node), version: node.identity.version };
      const summary = JSON.stringify(condition);
      if (summary === this.conditions.get(node)) continue;
      this.conditions.set(node, summary);
      this.health.observe(node.name, { type: 'condition', at: clock.wall(), pool, ...condition });
    }
  }
}
