import { cpuCurrentLoad } from 'systeminformation/cpu-current-load';
import { mem } from 'systeminformation/mem';
import type { Meter, Reading } from './meter.js';

/** Page cache that the kernel can reclaim counts as free. */
export async function hostMemory(): Promise<number> {
  const { available, total } = await mem();
  return 1 - available / total;
}

export const hostMeter = {
  async read(): Promise<Reading> {
    const { currentLoad, cpus } = await cpuCurrentLoad();
    return { cpu: currentLoad / 100, memory: await hostMemory(), cores: cpus.length };
  },
} satisfies Meter;
