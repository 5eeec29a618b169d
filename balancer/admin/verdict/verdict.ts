import { MAIN } from '../../../src/chains/adapter.js';
import type { Condition, Severity } from './conditions.js';
import type { NodeFacts, PoolFacts, ReplicaFacts } from './facts.js';

/** `idle` is neither well nor ill: starting, or drained on purpose. */
export type Tone = 'good' | 'idle' | Severity;

export type PoolState =
  | 'starting'
  | 'healthy'
  | 'recovering'
  | 'degraded'
  | 'slow'
  | 'failing'
  | 'partly-down'
  | 'not-serving';

export const POOL_LABELS: Record<PoolState, string> = {
  starting: 'Starting',
  healthy: 'Healthy',
  recovering: 'Recovering',
  degraded: 'Needs attention',
  slow: 'Slow',
  failing: 'Failing requests',
  'partly-down': 'Partly down',
  'not-serving': 'Not serving',
};

/** How a pool or node is, all things considered. */
export interface Verdict<State extends string = string> {
  readonly state: State;
  readonly tone: Tone;
  readonly reason: string;
  /** Worst first. */
  readonly conditions: readonly Condition[];
}

const weightOf = ({ clearing, severity, kind }: Condition): number =>
  (clearing ? 0 : 4) + (severity === 'bad' ? 2 : 0) + (kind === 'not-serving' ? 1 : 0);

const worstFirst = (conditions: readonly Condition[]): Condition[] =>
  conditions.toSorted((a, b) => weightOf(b) - weightOf(a) || a.since - b.since);

export function describeCondition({ reason, clearing }: Condition): string {
  return clearing ? `Just ended: ${reason}` : reason;
}

/** A drained node's state says so, whatever else is the matter with it. */
export function withDrain(replica: ReplicaFacts, { drained, inFlight }: NodeFacts): ReplicaFacts {
  if (!drained) return replica;
  return inFlight > 0
    ? {
        ...replica,
        state: 'draining',
        reason: `is finishing ${inFlight} ${inFlight === 1 ? 'request' : 'requests'}`,
      }
    : { ...replica, state: 'drained', reason: `was drained by an operator, and ${replica.reason}` };
}

export function nodeVerdict(node: NodeFacts, own: readonly Condition[]): Verdict {
  const conditions = worstFirst(own);
  const [worst] = conditions;
  const say = (state: string, tone: Tone, reason: string): Verdict => {
    return { state, tone, reason, conditions };
  };
  const { state, reason, lag } = withDrain(node.ledgers[MAIN] as ReplicaFacts, node);
  if (state === 'drained' && worst && !worst.clearing) return say(state, 'idle', worst.reason);
  if (node.drained) return say(state, 'idle', `${node.name} ${reason}`);
  if (worst?.clearing) return say('recovering', 'warn', describeCondition(worst));
  if (worst) return say(worst.kind, worst.severity, worst.reason);
  if (state === 'unknown') return say(state, 'idle', `${node.name} ${reason}`);
  return say(
    'healthy',
    'good',
    `${node.name} ${lag === null ? reason : 'keeps up with the chain'}`,
  );
}

/** `all` holds the conditions of the pool and of its nodes. */
export function poolVerdict(pool: PoolFacts, all: readonly Condition[]): Verdict<PoolState> {
  const drained = new Set(pool.nodes.filter((node) => node.drained).map(({ name }) => name));
  const own = worstFirst(all.filter(({ node }) => node === undefined));
  const ofNodes = all.filter(({ node }) => node !== undefined && !drained.has(node));
  const grave = own.filter(({ severity, clearing }) => severity === 'bad' && !clearing);
  const slow = own.filter(({ kind, clearing }) => kind === 'slow' && !clearing);
  // What clients feel comes before what is wrong with any one node.
  const conditions = [...new Set([...grave, ...slow, ...worstFirst([...own, ...ofNodes])])];
  const [worst] = conditions;
  const say = (
    state: PoolState,
    tone: Tone,
    reason = worst ? describeCondition(worst) : '',
  ): Verdict<PoolState> => {
    return { state, tone, reason, conditions };
  };

  const down = grave.filter(({ kind }) => kind === 'not-serving');
  if (down.length >= pool.ledgers.length) return say('not-serving', 'bad');
  if (down.length > 0 || grave.some(({ kind }) => kind === 'no-writer'))
    return say('partly-down', 'bad');
  if (grave.some(({ kind }) => kind === 'failing')) return say('failing', 'bad');
  if (worst && worst === slow[0]) return say('slow', 'warn');
  if (worst?.clearing) return say('recovering', 'warn');
  if (worst) return say('degraded', grave.length > 0 ? 'bad' : 'warn');
  if (pool.ledgers.some(({ probed, serving }) => !probed || !serving))
    return say('starting', 'idle', 'The nodes are being probed and compared');
  const serving = pool.nodes.length - drained.size;
  const rest = drained.size > 0 ? `, and ${drained.size} drained` : '';
  return say('healthy', 'good', `${serving} ${serving === 1 ? 'node' : 'nodes'} in service${rest}`);
}
