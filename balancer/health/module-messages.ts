import type { Assessment, Observation } from '../../src/health/module.js';
import type { StoreLine } from '../../src/store/calls.js';

export interface ModuleSpec {
  /** As the config spells it. Saved state is kept under this name. */
  readonly name: string;
  readonly role: 'forecaster' | 'detector';
  /** A built-in module's name, or an absolute path. */
  readonly source: string;
  readonly options: Readonly<Record<string, unknown>>;
}

export interface ThreadData {
  readonly spec: ModuleSpec;
  readonly store: StoreLine;
  /** Counts calls into the module, which tells a long batch from a hung call. */
  readonly progress: Int32Array;
}

/** News of a node: it joined, something was observed, or it left. */
export type Update = readonly [node: string, news: 'joined' | Observation | 'left'];

/** Each batch is answered by one `Assessments`. */
export type ThreadRequest = readonly Update[] | 'close';

export interface DatedAssessment extends Assessment {
  /** The time of the latest sample that the module had seen. */
  readonly sampleAt?: number;
}

export type Assessments = readonly (readonly [node: string, assessment: DatedAssessment])[];
