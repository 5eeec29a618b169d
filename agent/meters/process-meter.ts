import type { Clock } from '../../src/clock.js';
import type { FindProcess } from './find-process.js';
import { HostMeter } from './host-meter.js';
import { fieldOf, readKernelFile } from './kernel-file.js';
import type { Meter, Reading } from './meter.js';
import { type ProcessStat, ProcessTable, statOf } from './process-table.js';

type Stats = ReadonlyMap<number, ProcessStat>;

export interface ProcessLimits {
  readonly cores: number;
  /** Bytes. Without it, only the host's memory limits the node. */
  readonly memory?: number | undefined;
}

/** CPU time that a tree spent between two looks, counting children that came and went unseen. */
export function cpuSecondsBetween(before: Stats, after: Stats): number {
  let own = 0;
  let reaped = 0;
  for (const [pid, stat] of after) {
    own += stat.cpuSeconds - (before.get(pid)?.cpuSeconds ?? 0);
    reaped += stat.reapedSeconds - (before.get(pid)?.reapedSeconds ?? 0);
  }
  // A parent inherits its child's whole life, most of which has been counted already.
  for (const [pid, stat] of before) {
    if (!after.has(pid)) reaped -= stat.cpuSeconds + stat.reapedSeconds;
  }
  return own + Math.max(0, reaped);
}

function residentBytes(pids: Iterable<number>): number {
  let kilobytes = 0;
  for (const pid of pids) kilobytes += fieldOf(readKernelFile(`/proc/${pid}/status`), 'VmRSS') || 0;
  return kilobytes * 1024;
}

/** Measures a process and its descendants against the cores that they are able to use. */
export class ProcessMeter implements Meter {
  private readonly table = new ProcessTable();
  private readonly host: HostMeter;
  private last: { root: number; at: number; stats: Stats } | undefined;

  constructor(
    private readonly findRoot: FindProcess,
    private readonly limits: ProcessLimits,
    private readonly clock: Clock,
  ) {
    this.host = new HostMeter(clock);
  }

  async read(): Promise<Reading | undefined> {
    const host = await this.host.read();
    const root = this.findRoot();
    const stats = new Map<number, ProcessStat>();
    for (const pid of this.table.tree(root)) {
      const stat = statOf(pid);
      if (stat) stats.set(pid, stat);
    }
    const { last } = this;
    const at = this.clock.now();
    this.last = { root, at, stats };
    if (last?.root !== root) return undefined;

    const { cores, memory } = this.limits;
    return {
      cpu: cpuSecondsBetween(last.stats, stats) / ((at - last.at) / 1000) / cores,
      memory: Math.max(host.memory, memory ? residentBytes(stats.keys()) / memory : 0),
      cores,
      // A process that the rest of the host starves would otherwise look idle.
      contention: host.contention,
    };
  }
}
