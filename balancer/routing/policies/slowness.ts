import type { FleetNode } from '../../fleet/fleet-node.js';

/** An idle node's record fades, so that one that was slow is tried again. */
const FADE_MS = 2000;
/** Differences under this are noise of the network and the event loop. */
const NOISE_MS = 2;

/** How many times longer than expected each node's recent answers took. */
export class Slowness {
  private readonly records = new WeakMap<FleetNode, { ratio: number; at: number }>();

  of(node: FleetNode, now: number): number {
    const record = this.records.get(node);
    return record ? 1 + (record.ratio - 1) / (1 + ((now - record.at) / FADE_MS) ** 2) : 1;
  }

  learn(node: FleetNode, elapsed: number, expected: number, complete: boolean, now: number): void {
    const before = this.of(node, now);
    const seen = (elapsed + NOISE_MS) / (expected + NOISE_MS);
    if (!complete && seen < before) return;
    const record = this.records.get(node) ?? { ratio: 1, at: now };
    record.ratio = before + (seen > before ? 0.3 : 0.15) * (seen - before);
    record.at = now;
    this.records.set(node, record);
  }
}
