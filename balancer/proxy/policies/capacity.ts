import type { LoadSample } from '../../../src/health/module.js';
import type { LoadWeights } from '../../../src/residual-load.js';
import type { UpstreamNode } from '../../upstream/node.js';

const LEAST_FREE = 0.05;
/** Past this share of memory in use a host begins to swap or evict, whatever its CPU says. */
const MEMORY_PRESSURE_FROM = 0.9;

interface Estimate {
  sample: LoadSample;
  at: number;
  workDone: number;
  /** Cores' worth of our own requests, between the last two samples. */
  ownWork: number;
}

/** The share of each node that other work is forecast to leave for ours. */
export class Capacity {
  private readonly estimates = new WeakMap<UpstreamNode, Estimate>();
  /** The part of a request's time that is spent on the CPU. */
  private cpuPerWork = 1;
  private lowest = { cpuPerWork: 1, since: -Infinity };

  constructor(private readonly weights: LoadWeights) {}

  /** Undefined while the node's agent is silent. */
  of(node: UpstreamNode, now: number): number | undefined {
    const { sample, forecast } = node.health;
    if (!sample) return undefined;
    const known = this.estimates.get(node);
    const { ownWork } = known?.sample === sample ? known : this.update(node, sample, now);

    const expectedRise = (sample.residual - (forecast[0] ?? sample.residual)) / this.weights.cpu;
    const cpu = sample.cpu + (expectedRise || 0);
    // Our own traffic is added back, or a node would look busy because it was chosen.
    const otherWork = Math.max(0, cpu - (ownWork * this.cpuPerWork) / node.cores);
    const memoryLeft = Math.min(1, (1 - sample.memory) / (1 - MEMORY_PRESSURE_FROM));
    return Math.max(LEAST_FREE, (1 - otherWork) * memoryLeft ** 2);
  }

  private update(node: UpstreamNode, sample: LoadSample, now: number): Estimate {
    const last = this.estimates.get(node);
    const { workDone } = node.load;
    const ownWork = last ? (workDone - last.workDone) / Math.max(500, now - last.at) : 0;
    // Our requests cannot have used more CPU than the least loaded node shows.
    if (now - this.lowest.since > 2000) {
      this.cpuPerWork = this.lowest.cpuPerWork;
      this.lowest = { cpuPerWork: 1, since: now };
    }
    const bound = (sample.cpu * node.cores) / ownWork;
    if (bound < this.lowest.cpuPerWork) this.lowest.cpuPerWork = bound;
    if (bound < this.cpuPerWork) this.cpuPerWork = bound;

    const estimate = { sample, at: now, workDone, ownWork };
    this.estimates.set(node, estimate);
    return estimate;
  }
}
