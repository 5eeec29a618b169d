import { readFileSync } from 'node:fs';

/** Undefined when the file is absent, as when its process or cgroup has just gone. */
export function readKernelFile(path: string): string | undefined {
  try {
    // These files are served from memory, and a synchronous read costs a fraction of an async one.
    return readFileSync(path, 'utf8');
  } catch (error) {
    if (/^(ENOENT|ENOTDIR|ESRCH|ENODEV)$/.test((error as NodeJS.ErrnoException).code ?? '')) return;
    throw error;
  }
}

/** The number after `key` in a file of `key value` lines, or NaN. */
export function fieldOf(text: string | undefined, key: string): number {
  return Number(new RegExp(`^${key}:?\\s+(\\d+)`, 'm').exec(text ?? '')?.[1]);
}
