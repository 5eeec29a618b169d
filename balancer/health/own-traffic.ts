import { SlidingWindow } from '../../src/forecast/sliding-window.js';
import type { NodeCondition } from '../../src/health/module.js';
import type { NodeHealth } from './node-health.js';

/** With less of our work than this share of its cores, a sample says nothing of what work costs. */
const TELLING_WORK = 0.05;
const TELLING_SAMPLES = 30;

/** Works out how much of a node's CPU went on this balancer's requests. */
export class OwnTraffic {
  /** The part of a request's time that is spent on the CPU, rather than on the network or disk. */
  cpuPerWork = 1;
  private readonly ratios = new SlidingWindow(TELLING_SAMPLES);
  private last: { at: number; workDone: number } | undefined;

  /** Our share of the CPU since the last sample, in which `cpu` of it was used in all. */
  measure({ traffic, cores = 1 }: NodeHealth, cpu: number, now: number): number {
    const { last } = this;
    const workDone = traffic?.workDoneBy(now) ?? 0;
    this.last = { at: now, workDone };
    if (!last) return 0;
    const work = Math.max(0, workDone - last.workDone) / Math.max(500, now - last.at) / cores;
    if (work > TELLING_WORK) this.ratios.push(cpu / work);
    return Math.min(cpu, work * this.cpuPerWork);
  }

  /** `cpuPerWork` can be no more than this, which it would be if the host did nothing else. */
  get ceiling(): number {
    const ratios = this.ratios.values.toSorted();
    return Math.min(1, ratios[ratios.length >> 1] ?? 1);
  }
}

/** A pool's nodes do the same work, so the one with the least other work shows its true CPU cost. */
export function shareCpuPerWork(
  nodes: Iterable<{ readonly own: OwnTraffic; readonly condition: NodeCondition | undefined }>,
): void {
  const all = [...nodes];
  const lowest = new Map<string | undefined, number>();
  for (const { own, condition } of all) {
    lowest.set(condition?.pool, Math.min(own.ceiling, lowest.get(condition?.pool) ?? 1));
  }
  for (const { own, condition } of all) own.cpuPerWork = lowest.get(condition?.pool) ?? 1;
}
