/** Seconds of residual load that a forecast covers. */
export const FORECAST_STEPS = 10;
/** Most requests end within this many seconds of the latest sample, so forecasts are scored here. */
export const ROUTING_STEPS = 2;

/** What takes capacity without showing as the node's use of the CPU, as fractions of the time. */
export interface Contention {
  /** CPU time that the hypervisor gave to other guests. */
  readonly steal?: number;
  /** CPU time spent idle while waiting for a disk. */
  readonly iowait?: number;
  /** The kernel's pressure stall figures: time in which some task waited for the resource. */
  readonly cpuPressure?: number;
  readonly memoryPressure?: number;
  readonly ioPressure?: number;
}

/** One second of a node's load. `at` is Unix milliseconds on the balancer's clock. */
export interface LoadSample extends Contention {
  readonly type: 'sample';
  readonly at: number;
  readonly cpu: number;
  readonly memory: number;
  /** The forecaster is given `available` here, as that is the series which routing needs. */
  readonly residual: number;
  /** Residual load with the balancer's own traffic taken out, and contention counted in. */
  readonly available?: number;
}

/** The mean of a node's samples over the five minutes that begin at `at`. */
export interface Rollup {
  readonly at: number;
  /** How many samples there were: 300 when none was missed. */
  readonly count: number;
  readonly cpu: number;
  readonly memory: number;
  readonly residual: number;
}

/** One log entry without its text, which stays on the host. */
export interface LogEvent {
  readonly template: number;
  readonly level?: string;
  /** An older template with similar wording. */
  readonly like?: number;
  /** Unix milliseconds as written in the log; absent when the file has no timestamps. */
  readonly time?: number;
  /** Byte offset of the entry in its file. */
  readonly offset: number;
}

export interface LogBatch {
  readonly type: 'log';
  readonly at: number;
  readonly file: string;
  readonly events: readonly LogEvent[];
  /** Entries skipped before this batch because the log ran too fast. */
  readonly dropped?: number;
}

/** How the balancer sees the node. Sent at the start and on each change. */
export interface NodeCondition {
  readonly type: 'condition';
  readonly at: number;
  readonly pool: string;
  readonly healthy: boolean;
  readonly version?: string;
}

/** The operator's word that nothing was wrong between two Unix times. */
export interface NormalPeriod {
  readonly type: 'normal';
  readonly from: number;
  readonly to: number;
}

export type Observation = LoadSample | LogBatch | NodeCondition | NormalPeriod;

export interface Anomaly {
  readonly at: number;
  readonly kind: string;
  /** What was expected and what came. It must quote no log text. */
  readonly message: string;
}

/** A drop in residual load that a forecaster expects, timed more finely than its steps. */
export interface Stall {
  /** Unix milliseconds. */
  readonly from: number;
  readonly to: number;
  /** The residual load that will be lost. */
  readonly depth: number;
  /** Milliseconds by which it may come early or late. */
  readonly margin?: number;
  /** Milliseconds between its repeats. */
  readonly period?: number;
}

/** A module's view of one node. A forecaster fills in `forecast`, a detector `penalty`. */
export interface Assessment {
  /** Residual load for each of the next `FORECAST_STEPS` seconds, from 0 to 1. */
  readonly forecast?: readonly number[];
  /** Goes with `forecast`, and may reach beyond it. */
  readonly stalls?: readonly Stall[];
  /** The model behind the forecast, when that is not the module itself. */
  readonly model?: string;
  /** The share of its traffic that the node should lose, from 0 to 1. */
  readonly penalty?: number;
  readonly anomalies?: readonly Anomaly[];
  /** Shown in status, such as training progress. */
  readonly note?: string;
  /** Things for the operator to mend, such as a log that cannot be read. */
  readonly warnings?: readonly string[];
}

/** A forecaster or a detector. It runs on a worker thread, and must answer promptly. */
export interface HealthModule {
  observe(node: string, observation: Observation): void;
  /** Called about once a second for each node. */
  assess(node: string): Assessment | undefined;
  forget?(node: string): void;
  close?(): void | Promise<void>;
}

export interface ModuleContext {
  /** The module's `options` from the config. */
  readonly options: Readonly<Record<string, unknown>>;
  /** The latest stored one-second samples, oldest first. */
  history(node: string, limit: number): LoadSample[];
  /** Stored five-minute means, oldest first. Times without samples are missing. */
  rollups(node: string, limit: number): Rollup[];
  /** Saved state survives restarts. Keys are private to the module. */
  load(key: string): Uint8Array | undefined;
  save(key: string, state: Uint8Array): void;
}

/** The default export of a module's file. */
export type CreateHealthModule = (context: ModuleContext) => HealthModule | Promise<HealthModule>;
