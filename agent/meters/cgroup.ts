import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fieldOf, readKernelFile } from './kernel-file.js';

const MOUNT = '/sys/fs/cgroup';
const V1_PATH = /^(.*?)\/(?:cpu|cpuacct|cpu,cpuacct|cpuacct,cpu|memory)(\/.*)?$/;

/** One control group's counters. Whatever it does not count or limit is NaN. */
export interface Cgroup {
  readonly id: string;
  /** Where its pressure stall files are. Version 1 has none. */
  readonly pressureFolder?: string;
  cpuSeconds(): number;
  quotaCores(): number;
  /** The CPUs that it may run on, as a list such as `0-3,8`. */
  cpuSet(): string | undefined;
  memoryLimit(): number;
  /** Memory in use, less the page cache that the kernel would drop first. */
  workingSet(): number;
  parent(): Cgroup | undefined;
}

/** Version 2 writes "max" for no limit, and version 1 writes -1. */
function limitOf(text: string | undefined): number {
  return Number(text) > 0 ? Number(text) : NaN;
}

function version2(dir: string): Cgroup | undefined {
  const read = (file: string): string | undefined => readKernelFile(join(dir, file));
  const cpuSeconds = (): number => fieldOf(read('cpu.stat'), 'usage_usec') / 1e6;
  if (Number.isNaN(cpuSeconds())) return undefined;
  return {
    id: dir,
    pressureFolder: dir,
    cpuSeconds,
    quotaCores() {
      const [quota, period] = read('cpu.max')?.split(' ') ?? [];
      return limitOf(quota) / Number(period);
    },
    cpuSet: () => read('cpuset.cpus.effective'),
    memoryLimit() {
      // Past `memory.high` the kernel throttles the group, long before `memory.max` would kill it.
      const limits = [limitOf(read('memory.max')), limitOf(read('memory.high'))].filter(Boolean);
      return limits.length > 0 ? Math.min(...limits) : NaN;
    },
    workingSet: () =>
      Number(read('memory.current')) - (fieldOf(read('memory.stat'), 'inactive_file') || 0),
    parent: () => (dir === '/' ? undefined : version2(dirname(dir))),
  };
}

function version1(mount: string, group: string): Cgroup | undefined {
  const pathOf = (file: string): string => {
    const controller = file.slice(0, file.indexOf('.'));
    const own = join(mount, controller, group, file);
    return existsSync(own) ? own : join(mount, 'cpu,cpuacct', group, file);
  };
  const read = (file: string): string | undefined => readKernelFile(pathOf(file));
  if (read('cpuacct.usage') === undefined) return undefined;
  return {
    id: group,
    cpuSeconds: () => Number(read('cpuacct.usage')) / 1e9,
    quotaCores: () => limitOf(read('cpu.cfs_quota_us')) / Number(read('cpu.cfs_period_us')),
    cpuSet: () => read('cpuset.effective_cpus'),
    memoryLimit: () => limitOf(read('memory.limit_in_bytes')),
    workingSet: () =>
      Number(read('memory.usage_in_bytes')) -
      (fieldOf(read('memory.stat'), 'total_inactive_file') || 0),
    parent: () => (group === '/' ? undefined : version1(mount, dirname(group))),
  };
}

/**
 * Finds a group by its folder, or by its name as in `/proc/PID/cgroup`. Under version 1, the
 * folder of any one controller stands for the others.
 */
export function findCgroup(path: string): Cgroup | undefined {
  const [, mount, group = '/'] = V1_PATH.exec(resolve(path)) ?? [];
  return (
    version2(resolve(path)) ??
    (mount === undefined ? undefined : version1(mount, group)) ??
    version2(join(MOUNT, path)) ??
    version1(MOUNT, join('/', path))
  );
}
