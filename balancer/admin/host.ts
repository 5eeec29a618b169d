import type { LoadedConfig } from '../../src/config/load-config.js';
import type { Traces } from '../proxy/trace.js';
import type { WriteStatus } from '../proxy/writes/tracked-write.js';
import type { MemoryBudget } from '../server/memory-budget.js';
import type { Monitor, MonitorHost } from './monitor.js';

/** What the admin listener needs of the balancer. */
export interface AdminHost extends MonitorHost {
  readonly config: LoadedConfig;
  readonly monitor: Monitor;
  /** What is wrong with the balancer itself, in plain words. */
  readonly problems: readonly string[];
  listWrites(): readonly WriteStatus[];
  readonly denials: { add(denial: string): void };
  readonly gateway: {
    readonly traces: Traces;
    readonly inFlight: number;
    readonly memory: MemoryBudget;
  };
}
