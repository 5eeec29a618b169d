import type { Measurement, PricedNode } from './policy.js';

/** Evidence fades, so that a node that was slow is tried again. */
const FADE_MS = 700;
/** At most this many answers' worth of evidence is kept, so that a change shows quickly. */
const MEMORY = 8;
/** An agent's word counts as this many answers. Without one, answers are all there is. */
const WEIGHT_OF_AGENT = 2;
const WEIGHT_OF_GUESS = 0.3;
/** Differences under this are noise of the network and the event loop. */
const NOISE_MS = 2;
/** An answer that never came would have taken longer than it was given. */
const UNFINISHED = 1.5;
/** A failure counts as an answer at least this slow, or failing fast would attract traffic. */
const FAILURE = 4;

interface Evidence {
  mean: number;
  weight: number;
  at: number;
}

/**
 * How slow each node is, as the square root of its answers' time over what their routes cost.
 * The root keeps one outlier from driving traffic away, and lets a slow node help in a rush.
 */
export class Slowness {
  private readonly evidence = new WeakMap<PricedNode, Evidence>();

  /** Weighs recent answers against `speed`, the share of full speed that an agent expects. */
  of(node: PricedNode, now: number, speed?: number): number {
    const expected = speed === undefined ? 1 : 1 / Math.sqrt(speed);
    const evidence = this.evidence.get(node);
    if (!evidence) return expected;
    const weight = weightOf(evidence, now);
    const trust = speed === undefined ? WEIGHT_OF_GUESS : WEIGHT_OF_AGENT;
    return (weight * evidence.mean + trust * expected) / (weight + trust);
  }

  learn({ node, cost, elapsed, crowd, result }: Measurement, now: number): void {
    // Time spent sharing cores with our own requests is not the node's fault.
    const sharing = Math.max(1, (crowd + node.load.inFlight + 1) / 2 / node.cores);
    const ratio = (elapsed + NOISE_MS) / (cost.ms * sharing + NOISE_MS);
    if (result === 'inconclusive' && Math.sqrt(ratio) < this.of(node, now)) return;
    let seen = Math.sqrt(result === 'answered' ? ratio : ratio * UNFINISHED);
    if (result === 'failed') seen = Math.max(seen, FAILURE);

    let evidence = this.evidence.get(node);
    if (!evidence) this.evidence.set(node, (evidence = { mean: seen, weight: 0, at: now }));
    evidence.weight = Math.min(MEMORY, weightOf(evidence, now)) + 1;
    evidence.mean += (seen - evidence.mean) / evidence.weight;
    evidence.at = now;
  }
}

function weightOf({ weight, at }: Evidence, now: number): number {
  return weight * Math.exp((at - now) / FADE_MS);
}
