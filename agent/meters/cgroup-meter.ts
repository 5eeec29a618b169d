import { totalmem } from 'node:os';
import type { Clock } from '../../src/clock.js';
import { UserError } from '../../src/errors.js';
import { type Cgroup, findCgroup } from './cgroup.js';
import { HostMeter } from './host-meter.js';
import type { Meter, Reading } from './meter.js';
import { PressureGauge } from './pressure.js';

function countCpus(list = ''): number {
  let count = 0;
  for (const [, first, last = first] of list.matchAll(/(\d+)(?:-(\d+))?/g)) {
    count += Number(last) - Number(first) + 1;
  }
  return count;
}

function withAncestors(group: Cgroup | undefined): Cgroup[] {
  return group ? [group, ...withAncestors(group.parent())] : [];
}

/**
 * Measures a cgroup against the tightest of its own limits and its ancestors'. Where none is set,
 * the host is the limit. Limits are read afresh each time, because they can be changed live.
 */
export class CgroupMeter implements Meter {
  private readonly host: HostMeter;
  private readonly pressure = new PressureGauge();
  private last = { at: 0, cpuSeconds: new Map<string, number>() };

  constructor(
    private readonly path: string,
    private readonly statedCores: number | undefined,
    private readonly clock: Clock,
  ) {
    this.host = new HostMeter(clock);
  }

  async read(): Promise<Reading | undefined> {
    const host = await this.host.read();
    const groups = withAncestors(findCgroup(this.path));
    const { last } = this;
    const now = {
      at: this.clock.now(),
      cpuSeconds: new Map(groups.map((group) => [group.id, group.cpuSeconds()])),
    };
    this.last = now;
    if (groups.length === 0) {
      throw new UserError(`There is no cgroup at ${this.path}. See /proc/PID/cgroup for its name.`);
    }

    const folder = groups[0]?.pressureFolder;
    const pressure = folder === undefined ? {} : this.pressure.read(now.at, folder);

    const cpuLimits = groups.flatMap((group, depth) => {
      const cores = depth === 0 ? this.ownCores(group, host.cores) : group.quotaCores();
      const used = Number(now.cpuSeconds.get(group.id)) - Number(last.cpuSeconds.get(group.id));
      return cores > 0 ? { cores, cpu: used / ((now.at - last.at) / 1000) / cores } : [];
    });
    // A counter that is new, or has gone back, belongs to a group that was just created.
    if (!cpuLimits.every(({ cpu }) => cpu >= 0)) return undefined;
    const cpu = cpuLimits.length > 0 ? cpuLimits : [host];
    const memory = groups.flatMap((group) => {
      const limit = group.memoryLimit();
      return limit < totalmem() ? group.workingSet() / limit : [];
    });
    return {
      cpu: Math.max(...cpu.map((limit) => limit.cpu)),
      cores: Math.min(...cpu.map((limit) => limit.cores)),
      memory: memory.length > 0 ? Math.max(...memory) : host.memory,
      contention: { ...host.contention, ...pressure },
    };
  }

  /** NaN when the group has no limit of its own. */
  private ownCores(group: Cgroup, hostCores: number): number {
    const pinned = countCpus(group.cpuSet());
    const limits = [group.quotaCores(), pinned < hostCores ? pinned : NaN].filter((n) => n > 0);
    return this.statedCores ?? (limits.length > 0 ? Math.min(...limits) : NaN);
  }
}
