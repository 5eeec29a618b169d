import { refusals } from '../../src/chains/refusal.js';
import type { Balancer } from '../balancer.js';
import type { Trace } from '../proxy/trace.js';
import { AdminError } from './admin-route.js';
import { describeResult } from './attempt-results.js';
import { obstacles, passedOver, type PassedOver } from './passed-over.js';

export interface AttemptExplanation {
  readonly node: string;
  readonly neededHeight: number | null;
  readonly hedge: boolean;
  /** Completes a sentence that starts with the node's name. */
  readonly result: string;
  readonly ms: number;
  readonly passedOver: readonly PassedOver[];
}

/** Like the trace that it comes from, it holds no path, header or body. */
export interface Explanation extends Pick<
  Trace,
  'id' | 'pool' | 'ledger' | 'route' | 'source' | 'status' | 'ms'
> {
  /** Unix milliseconds. */
  readonly at: number;
  readonly kind: string | null;
  readonly client: string | null;
  readonly outcome: string;
  readonly node: string | null;
  readonly height: number | null;
  readonly summary: string;
  /** Why no node could be tried, when none was. */
  readonly passedOver: readonly PassedOver[];
  readonly attempts: readonly AttemptExplanation[];
  /** The first calls of a batch. */
  readonly parts: readonly Explanation[];
}

const ENDINGS = new Map([
  ['', 'It is still under way.'],
  ['cancelled', 'The client left before the reply.'],
  ['cut-off', 'The reply was cut off part way.'],
  ['preflight', 'The balancer granted this CORS preflight itself.'],
  ...Object.values(refusals).map(
    ({ code, message }) => [code, `The balancer refused it: ${message}.`] as const,
  ),
]);

export function explainRequest({ gateway, clock }: Balancer, id: string): Explanation {
  const trace = gateway.traces.find(id);
  if (trace) return explain(trace, clock.wall() - clock.now());
  throw new AdminError(
    404,
    "No recent request has this id. Take it from a reply's x-request-id header, and ask the " +
      'balancer that gave it soon, as only its latest requests are kept',
  );
}

function explain(trace: Trace, wallOffset: number): Explanation {
  const { id, pool, ledger, route, source, status, ms, attempts } = trace;
  return {
    id,
    at: Math.round(trace.startedAt + wallOffset),
    pool,
    ledger,
    route,
    kind: trace.kind ?? null,
    client: trace.client ?? null,
    status,
    outcome: trace.outcome || 'under-way',
    source,
    node: trace.node ?? null,
    height: trace.height < 0 ? null : trace.height,
    ms,
    summary: ENDINGS.get(trace.outcome) ?? describeReply(trace),
    passedOver: trace.fruitless ? obstacles(trace.fruitless) : [],
    attempts: attempts.map((attempt) => ({
      node: attempt.node,
      neededHeight: attempt.needed > 0 ? attempt.needed : null,
      hedge: attempt.isHedge,
      result: describeResult(attempt.result),
      ms: attempt.ms,
      passedOver: passedOver(attempt, trace),
    })),
    parts: trace.parts?.map((part) => explain(part, wallOffset)) ?? [],
  };
}

function describeReply({ kind, source, node = 'a node', height, outcome }: Trace): string {
  if (kind === 'batch') return 'It was a batch, and each call was routed by itself.';
  const basis = height < 0 ? '' : ` at height ${height}`;
  return {
    node: `${node} ${describeResult(outcome)}${basis}.`,
    cache: `It was answered from the cache${basis}.`,
    merged: `It shared the answer that ${node} gave to an equal request${basis}.`,
    balancer: `The balancer answered by itself${basis}.`,
  }[source];
}
