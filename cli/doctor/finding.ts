/**
 * What can be wrong, in the order in which to mend it. A config that loses writes does harm every
 * second. Nothing else works until the forger does, and a follower's side chain dies again if it
 * starts first. A restart empties a node's pool, so stranded writes come before any follower's.
 */
const SEVERITIES = {
  'loses-writes': 'problem',
  'no-forger': 'problem',
  halted: 'problem',
  'stranded-writes': 'problem',
  'other-network': 'problem',
  down: 'problem',
  forked: 'problem',
  'not-replicating': 'problem',
  'forger-unsure': 'warning',
  'not-ready': 'warning',
  idle: 'warning',
  'unfollowed-writes': 'warning',
  'single-copy': 'warning',
  clock: 'warning',
  agents: 'warning',
} as const;

export type Check = keyof typeof SEVERITIES;

export interface Finding {
  readonly check: Check;
  readonly ledger?: string;
  readonly nodes: readonly string[];
  /** What was seen, as a sentence. */
  readonly message: string;
  /** What to do about it. */
  readonly advice: string;
  /** The ids of stranded writes. */
  readonly transactions?: readonly string[];
}

export interface Step extends Finding {
  readonly pool: string;
  readonly severity: (typeof SEVERITIES)[Check];
}

export function toSteps(pool: string, findings: readonly Finding[]): Step[] {
  const order = Object.keys(SEVERITIES);
  return findings
    .toSorted((a, b) => order.indexOf(a.check) - order.indexOf(b.check))
    .map((finding) => ({ pool, severity: SEVERITIES[finding.check], ...finding }));
}
