import type { ReplicaState } from '../../consensus/replica-state.js';
import type { NodeStatus, PoolStatus } from '../status.js';
import { finePercent } from './format.js';

export type Tone = 'good' | 'idle' | 'warn' | 'bad';

export interface Condition {
  readonly tone: Tone;
  readonly label: string;
  readonly reasons: readonly string[];
}

export const STATE_TONES: Record<ReplicaState, Tone> = {
  healthy: 'good',
  unknown: 'idle',
  draining: 'idle',
  drained: 'idle',
  behind: 'warn',
  booting: 'warn',
  syncing: 'warn',
  resting: 'warn',
  throttled: 'warn',
  frozen: 'bad',
  down: 'bad',
  forked: 'bad',
  'wrong-network': 'bad',
  'absurd-height': 'bad',
};

const SEVERITY: readonly Tone[] = ['good', 'idle', 'warn', 'bad'];
const TOLERATED_FAILURES = 0.01;

export const isTrouble = (tone: Tone): boolean => tone === 'warn' || tone === 'bad';

const worstFirst = (a: Condition, b: Condition): number =>
  SEVERITY.indexOf(b.tone) - SEVERITY.indexOf(a.tone);

/** A node is as well as its worst ledger. Reasons complete a sentence that starts with its name. */
export function nodeCondition(node: NodeStatus): Condition {
  const ledgers = Object.entries(node.ledgers);
  const isUniform = ledgers.every(([, { state }]) => state === node.state);
  const conditions = ledgers.map(([ledger, { state, reason }]): Condition => ({
    tone: STATE_TONES[state],
    label: state.replace('-', ' '),
    reasons: [isUniform ? reason : `${reason} (${ledger})`],
  }));
  if (node.anomalies.length > 0 && !node.drained) {
    const reasons = node.anomalies.slice(0, 1).map(({ message }) => `has an anomaly: ${message}`);
    conditions.push({ tone: 'warn', label: 'anomaly', reasons });
  }
  return conditions.reduce((worst, next) => (worstFirst(worst, next) > 0 ? next : worst));
}

export function poolCondition(
  { ledgers, nodes, warnings }: PoolStatus,
  failureRate: number,
  isBalancerReady: boolean,
): Condition {
  const troubles = nodes
    .map((node) => ({ name: node.name, ...nodeCondition(node) }))
    .filter(({ tone }) => isTrouble(tone))
    .sort(worstFirst)
    .flatMap(({ name, reasons }) => reasons.map((reason) => `${name} ${reason}`));
  const failing =
    failureRate > TOLERATED_FAILURES ? [`${finePercent(failureRate)} of requests are failing`] : [];
  const unready = isBalancerReady ? [] : ['The balancer is not ready for traffic'];
  const reasons = [...warnings, ...unready, ...failing, ...troubles];
  if (ledgers.every(({ serving }) => serving)) {
    return reasons.length > 0
      ? { tone: 'warn', label: 'Serving, needs attention', reasons }
      : { tone: 'good', label: 'Healthy', reasons };
  }
  const label = ledgers.some(({ serving }) => serving) ? 'Partly down' : 'Not serving';
  return { tone: 'bad', label, reasons };
}
