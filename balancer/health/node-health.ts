import type { Anomaly, LoadSample, Stall } from '../../src/health/module.js';
import type { CapacityCurve } from './capacity-curve.js';

/** A sample and the forecast that was made from it. */
export interface LoadSignals {
  /** Undefined while no agent reports: routing then goes by latency alone. */
  readonly sample?: LoadSample;
  /** The share of the CPU that is lost to other work, steal and waiting on disk. */
  readonly busy?: number;
  /** Residual load for the coming seconds, should our traffic stay as it is. */
  readonly forecast: readonly number[];
  /** The model that made `forecast`. */
  readonly forecaster?: string;
  /** Foreseen stalls, soonest first. */
  readonly stalls: readonly Stall[];
  readonly capacity?: CapacityCurve;
  /** The configured forecaster's recent error on this node, at the steps that routing uses. */
  readonly accuracy?: { readonly mae: number; readonly lastValueMae: number };
}

/** All that is known of a node's health at one moment. It is replaced whole, and never changed. */
export interface NodeSignals extends LoadSignals {
  /** The share of its traffic that detectors take from the node, from 0 to 1. */
  readonly penalty: number;
  readonly anomalies: readonly Anomaly[];
  /** Plain words for status: training progress, a silent agent, a wrong clock. */
  readonly notes: readonly string[];
  readonly warnings: readonly string[];
}

export const NO_LOAD: LoadSignals = { forecast: [], stalls: [] };

/** Where routing and the health service meet for one node. */
export class NodeHealth {
  signals: NodeSignals = { ...NO_LOAD, penalty: 0, anomalies: [], notes: [], warnings: [] };
  /** Undefined until an agent has said hello. */
  cores: number | undefined;
  /** Expected mean residual load for each of the coming hours. Empty without recent history. */
  outlook: readonly number[] = [];
  /** Set by the node's pool: the expected milliseconds of our requests that the node has done. */
  traffic: { workDoneBy(now: number): number } | undefined;
}
