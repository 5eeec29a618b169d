import type { Clock } from '../../clock.js';
import type { Assessment, HealthModule, Observation } from '../../health/module.js';
import type { WatchSettings } from './watched-log.js';
import { WatchedNode } from './watched-node.js';
import type { WorkFault } from './work-check.js';

const HALF_LIFE_MS = 60_000;
/** The detector may be wrong, so a node always keeps some traffic. */
const MAX_PENALTY = 0.9;
/** A strike waits this long for the other nodes to report the same. */
const GRACE_MS = 3000;
const AT_ONCE_MS = 15_000;

const CAUSES: Record<WorkFault, string> = {
  skipped: 'penalised for skipping a step of its cycle',
  stalled: 'penalised for stalling between two steps of its cycle',
  silent: 'penalised because its cycle stopped',
  failing: 'penalised for an error at the same step of each cycle',
};

/** Turns the faults in each node's logs into a penalty that fades. */
export class FleetWatch implements HealthModule {
  private readonly nodes = new Map<string, WatchedNode>();

  constructor(
    private readonly clock: Clock,
    private readonly settings: WatchSettings & { readonly observeOnly: boolean },
  ) {}

  observe(name: string, observation: Observation): void {
    if (!this.nodes.has(name)) this.nodes.set(name, new WatchedNode(name, this.settings));
    this.nodes.get(name)!.observe(observation);
  }

  assess(name: string): Assessment | undefined {
    const node = this.nodes.get(name);
    if (!node) return undefined;
    const now = this.clock.wall();
    node.check(now);
    this.excuseShared(node, now);

    const counted = node.strikes.filter(({ at, shared }) => !shared && now - at >= GRACE_MS);
    const kept = counted.reduce(
      (share, { at, weight }) => share * (1 - weight * 0.5 ** ((now - at) / HALF_LIFE_MS)),
      1,
    );
    const penalty = Math.min(MAX_PENALTY, 1 - kept);
    const { observeOnly } = this.settings;
    const notes = [node.note];
    const last = node.strikes.at(-1);
    if (last?.shared)
      notes.push('other nodes were in trouble too, so the last fault moves no traffic');
    else if (last && penalty >= 0.01) notes.push(CAUSES[last.fault]);
    if (observeOnly) notes.push(`observe-only: the penalty would be ${penalty.toFixed(2)}`);
    return {
      penalty: observeOnly ? 0 : penalty,
      anomalies: node.anomalies,
      warnings: node.warnings,
      note: notes.join('; '),
    };
  }

  forget(name: string): void {
    this.nodes.get(name)?.close();
    this.nodes.delete(name);
  }

  /** A halted chain or a lost forger breaks the cycle of nodes that are themselves well. */
  private excuseShared(node: WatchedNode, now: number): void {
    const recent = node.strikes.filter(({ at, shared }) => !shared && now - at < 2 * AT_ONCE_MS);
    if (recent.length === 0) return;
    const peers = [...this.nodes.values()].filter(
      (other) => other !== node && other.condition?.pool === node.condition?.pool,
    );
    const healthy = peers.filter(({ condition }) => condition?.healthy);
    const watched = healthy.filter((peer) => peer.isScoring(now));
    const lastStanding = peers.length > 0 && healthy.length === 0;
    for (const strike of recent) {
      const troubled = watched.filter((peer) => peer.wasTroubled(strike.at, AT_ONCE_MS)).length;
      strike.shared = lastStanding || (troubled > 0 && troubled >= watched.length / 2);
    }
  }
}
