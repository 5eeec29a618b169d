import { join } from 'node:path';
import type { Contention } from '../../src/health/module.js';
import { readKernelFile } from './kernel-file.js';

const RESOURCES = ['cpu', 'memory', 'io'] as const;

/** Seconds so far in which some task waited. NaN where the kernel keeps no such count. */
function stalledSeconds(file: string): number {
  try {
    return Number(/^some .*\btotal=(\d+)/m.exec(readKernelFile(file) ?? '')?.[1]) / 1e6;
  } catch {
    // A kernel booted with psi=0 has the files, and refuses to read them.
    return NaN;
  }
}

/**
 * The kernel's pressure stall information, as shares of the time between two readings. Its own
 * averages span ten seconds or more, which would hide a short stall.
 */
export class PressureGauge {
  private last = { at: NaN, stalled: [NaN, NaN, NaN] };

  /** Reads a version 2 cgroup's figures when given its folder, and otherwise the host's. */
  read(now: number, cgroup?: string): Contention {
    const stalled = RESOURCES.map((name) =>
      stalledSeconds(cgroup ? join(cgroup, `${name}.pressure`) : `/proc/pressure/${name}`),
    );
    const { last } = this;
    this.last = { at: now, stalled };
    return Object.fromEntries(
      RESOURCES.flatMap((name, index) => {
        const share =
          (Number(stalled[index]) - Number(last.stalled[index])) / ((now - last.at) / 1000);
        return share >= 0 && share < Infinity ? [[`${name}Pressure`, share]] : [];
      }),
    );
  }
}
