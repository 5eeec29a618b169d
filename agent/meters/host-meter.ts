import { cpuCurrentLoad } from 'systeminformation/cpu-current-load';
import { mem } from 'systeminformation/mem';
import type { Clock } from '../../src/clock.js';
import type { Meter, Reading } from './meter.js';
import { PressureGauge } from './pressure.js';

export class HostMeter implements Meter {
  private readonly pressure = new PressureGauge();

  constructor(private readonly clock: Clock) {}

  async read(): Promise<Reading> {
    const { currentLoad, currentLoadSteal, currentLoadIowait, cpus } = await cpuCurrentLoad();
    const { available, total } = await mem();
    return {
      cpu: currentLoad / 100,
      // Page cache that the kernel can reclaim counts as free.
      memory: 1 - available / total,
      cores: cpus.length,
      contention: {
        steal: currentLoadSteal / 100,
        iowait: currentLoadIowait / 100,
        ...this.pressure.read(this.clock.now()),
      },
    };
  }
}
