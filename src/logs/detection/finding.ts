import { formatDuration } from '../../duration.js';

/** What was expected and what came, as template ids and numbers. */
export type Finding =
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
} as const satisfies Record<Finding['reason'], string>;

/** Puts a finding in words. `name` decides how much of a template may be shown. */
export function explain(finding: Finding, name: (template: number) => string): string {
  const expected = (id: number | undefined): string =>
    `expected ${id === undefined ? 'the end of the session' : name(id)}`;
  switch (finding.reason) {
    case 'unseen':
      return `got ${name(finding.template)}, which normal logs never held`;
    case 'unlikely':
      return `${expected(finding.expected)}, got ${name(finding.template)} (probability ${finding.probability.toExponential(0)})`;
    case 'stopped':
      return `${expected(finding.expected)}, but the session stopped`;
    case 'timing':
      return `expected ${name(finding.template)} to take about ${formatDuration(finding.expectedMs)}, but it took ${formatDuration(finding.actualMs)}`;
    case 'silent':
      return `expected a step within ${formatDuration(finding.expectedMs)} of ${name(finding.template)}, but none came for ${formatDuration(finding.actualMs)}`;
    case 'count':
      return `expected ${finding.expectedCount} of ${name(finding.template)}, as in the most similar normal session, got ${finding.actualCount}`;
  }
}
