import type { MeasuredProcess } from '../harness/measured-process.js';
import type { Scope } from '../harness/scope.js';

export interface AgentSample {
  readonly cpu: number;
  readonly memory: number;
  readonly residual: number;
  /** Only in stored history. */
  readonly available?: number;
}

/** A node, as a balancer is told of it. */
export interface Upstream {
  readonly name: string;
  readonly url: string;
  readonly cores: number;
  /** Calls back once a second with what the host's agent would report. */
  onSample?(listener: (sample: AgentSample) => void): void;
  /** Given instead for a node that is a process, which a real agent then watches. */
  readonly pid?: number;
}

export interface Site {
  readonly upstreams: readonly Upstream[];
  /** Milliseconds. */
  readonly blockTime: number;
  /** A GET that any working node answers with 200. */
  readonly healthPath: string;
  /** A host's earlier samples, a second apart, as a balancer that had been running would have. */
  readonly history?: (host: number) => readonly AgentSample[];
}

export interface Running {
  readonly url: string;
  readonly process: MeasuredProcess;
}

/** A balancer that can be put in front of some nodes. */
export interface Contender<Started extends Running = Running> {
  readonly name: string;
  start(scope: Scope, site: Site): Promise<Started>;
}
