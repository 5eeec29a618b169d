import type { Clock } from '../../clock.js';
import type { Assessment, HealthModule, Observation } from '../../health/module.js';
import type { WatchSettings } from './watched-log.js';
import { WatchedNode } from './watched-node.js';

const HALF_LIFE_MS = 60_000;
/** Logs are evidence, not proof, so a node always keeps some traffic. */
const MAX_PENALTY = 0.9;
/** A strike waits this long for the other nodes to report the same. */
const GRACE_MS = 3000;
const AT_ONCE_MS = 15_000;

/** Turns each node's log anomalies into a penalty that fades. */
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
    if (node.strikes.at(-1)?.shared)
      notes.push('every node shows the last anomaly, so it moves no traffic');
    if (observeOnly) notes.push(`observe-only: the penalty would be ${penalty.toFixed(2)}`);
    return {
      penalty: observeOnly ? 0 : penalty,
      anomalies: node.anomalies,
      note: notes.join('; '),
    };
  }

  forget(name: string): void {
    this.nodes.get(name)?.close();
    this.nodes.delete(name);
  }

  private excuseShared(node: WatchedNode, now: number): void {
    const recent = node.strikes.filter(({ at, shared }) => !shared && now - at < 2 * AT_ONCE_MS);
    if (recent.length === 0) return;
    const peers = [...this.nodes.values()].filter(
      (other) =>
        other !== node && other.condition?.pool === node.condition?.pool && other.isScoring(now),
    );
    for (const strike of recent) {
      const alike = ({ strikes }: WatchedNode): boolean =>
        strikes.some(
          ({ kind, weight, at }) =>
            kind === strike.kind &&
            weight === strike.weight &&
            Math.abs(at - strike.at) < AT_ONCE_MS,
        );
      strike.shared = peers.length > 0 && peers.every(alike);
    }
  }
}
