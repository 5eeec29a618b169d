import type { Anomaly, LoadSample } from '../../src/health/module.js';

/** The latest word from a node's agent and the health modules. Routing only reads it. */
export class NodeHealth {
  /** Undefined until an agent has said hello. */
  cores: number | undefined;
  /** Undefined while no agent reports: routing then goes by latency alone. */
  sample: LoadSample | undefined;
  /** Empty without a sample. Repeats the last value while no forecaster can serve. */
  forecast: readonly number[] = [];
  /** The model that made `forecast`. */
  forecaster: string | undefined;
  /** Expected mean residual load for each of the coming hours. Empty without recent history. */
  outlook: readonly number[] = [];
  /** The share of its traffic that detectors take from the node, from 0 to 1. */
  penalty = 0;
  anomalies: readonly Anomaly[] = [];
  /** Plain words for status: training progress, a silent agent, a wrong clock. */
  notes: readonly string[] = [];
}
