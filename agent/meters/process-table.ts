import { readdirSync } from 'node:fs';
import { readKernelFile } from './kernel-file.js';

/** USER_HZ, which Linux fixes at 100 on every architecture that Node.js supports. */
const TICKS_PER_SECOND = 100;

export interface ProcessStat {
  readonly parent: number;
  readonly zombie: boolean;
  /** Ticks from boot to its start, which tell it from a later process with the same id. */
  readonly startedAt: number;
  readonly cpuSeconds: number;
  /** The CPU time of children that have ended and been waited for. */
  readonly reapedSeconds: number;
}

export function parseStat(text: string): ProcessStat {
  // The name, in brackets, may itself hold spaces and brackets.
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  /** Numbered as in proc_pid_stat(5). */
  const field = (number: number): number => Number(fields[number - 3]);
  return {
    parent: field(4),
    zombie: fields[0] === 'Z',
    startedAt: field(22),
    cpuSeconds: (field(14) + field(15)) / TICKS_PER_SECOND,
    reapedSeconds: (field(16) + field(17)) / TICKS_PER_SECOND,
  };
}

export function statOf(pid: number): ProcessStat | undefined {
  const text = readKernelFile(`/proc/${pid}/stat`);
  return text ? parseStat(text) : undefined;
}

export function listProcesses(): number[] {
  return readdirSync('/proc').map(Number).filter(Number.isInteger);
}

/** Who started whom. Each process is read only when first seen, so a crowded host costs little. */
export class ProcessTable {
  private parents = new Map<number, number | undefined>();

  /** `root` and all its descendants. */
  tree(root: number): Set<number> {
    const parents = new Map<number, number | undefined>();
    for (const pid of listProcesses()) {
      parents.set(pid, this.parents.get(pid) ?? statOf(pid)?.parent);
    }
    this.parents = parents;
    const tree = new Set([root]);
    for (let size = 0; size < tree.size;) {
      size = tree.size;
      for (const [pid, parent] of parents) if (parent && tree.has(parent)) tree.add(pid);
    }
    return tree;
  }
}
