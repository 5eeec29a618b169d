import { formatDuration } from '../../duration.js';

/** What was expected and what came, as template ids and numbers. */
export type LogAnomaly = Mismatch & {
  /** Whether the network found it, or a look-up of templates, pairs, gaps or counts. */
  readonly by: 'network' | 'lookup';
};

type Mismatch =
  | { readonly reason: 'unseen'; readonly template: number }
  | {
      readonly reason: 'unlikely';
      readonly template: number;
      /** Undefined where the session was expected to end. */
      readonly expected?: number;
      readonly probability: number;
    }
  | { readonly reason: 'stopped'; readonly expected?: number; readonly probability: number }
  | {
      readonly reason: 'timing' | 'silent';
      readonly template: number;
      readonly expectedMs: number;
      readonly actualMs: number;
    }
  | {
      readonly reason: 'count';
      readonly template: number;
      readonly expectedCount: number;
      readonly actualCount: number;
    };

export const KINDS = {
  unseen: 'path',
  unlikely: 'path',
  stopped: 'path',
  timing: 'delay',
  silent: 'delay',
  count: 'count',
} as const satisfies Record<LogAnomaly['reason'], string>;

/** Puts an anomaly in words. `name` decides how much of a template may be shown. */
export function explain(anomaly: LogAnomaly, name: (template: number) => string): string {
  const expected = (id: number | undefined): string =>
    `expected ${id === undefined ? 'the end of the session' : name(id)}`;
  switch (anomaly.reason) {
    case 'unseen':
      return `got ${name(anomaly.template)}, which normal logs never held`;
    case 'unlikely':
      return anomaly.by === 'network'
        ? `${expected(anomaly.expected)}, got ${name(anomaly.template)} (probability ${anomaly.probability.toExponential(0)})`
        : `${expected(anomaly.expected)}, got ${name(anomaly.template)}, which never came at that point in normal logs`;
    case 'stopped':
      return `${expected(anomaly.expected)}, but the session stopped`;
    case 'timing':
      return `expected ${name(anomaly.template)} to take about ${formatDuration(anomaly.expectedMs)}, but it took ${formatDuration(anomaly.actualMs)}`;
    case 'silent':
      return `expected a step within ${formatDuration(anomaly.expectedMs)} of ${name(anomaly.template)}, but none came for ${formatDuration(anomaly.actualMs)}`;
    case 'count':
      return `expected ${anomaly.expectedCount} of ${name(anomaly.template)}, as in the most similar normal session, got ${anomaly.actualCount}`;
  }
}
