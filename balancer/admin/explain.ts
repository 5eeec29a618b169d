import { refusals } from '../../src/chains/refusal.js';
import type { Clock } from '../../src/clock.js';
import type { Trace } from '../proxy/trace.js';
import { serverRefusals } from '../server/refusals.js';
import { obstacles, passedOver, type PassedOver } from './passed-over.js';
import { describeResult, isFailure } from './traffic/outcomes.js';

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
export interface RequestSummary extends Pick<
  Trace,
  'id' | 'pool' | 'ledger' | 'route' | 'source' | 'status' | 'ms'
> {
  /** Unix milliseconds. */
  readonly at: number;
  readonly kind: string | null;
  readonly client: string | null;
  readonly outcome: string;
  /** Through no fault of the caller. */
  readonly failed: boolean;
  readonly node: string | null;
  readonly height: number | null;
  readonly summary: string;
}

export interface Explanation extends RequestSummary {
  /** Why no node could be tried, when none was. */
  readonly passedOver: readonly PassedOver[];
  readonly attempts: readonly AttemptExplanation[];
  /** The first calls of a batch. */
  readonly parts: readonly Explanation[];
}

/** Several refusals can share a code. Of those, the first is the usual one. */
const REFUSALS = Object.values({ ...refusals, ...serverRefusals }).reverse();

const ENDINGS = new Map([
  ...REFUSALS.map(({ code, message }) => [code, `The balancer refused it: ${message}.`] as const),
  ['', 'It is still under way.'],
  ['cancelled', 'The client left before the reply.'],
  ['cut-off', 'The reply was cut off part way.'],
  ['preflight', 'The balancer granted this CORS preflight itself.'],
]);

export function summarize(trace: Trace, clock: Clock): RequestSummary {
  const { id, pool, ledger, route, source, status, ms } = trace;
  return {
    id,
    at: Math.round(trace.startedAt + clock.wall() - clock.now()),
    pool,
    ledger,
    route,
    kind: trace.kind ?? null,
    client: trace.client ?? null,
    status,
    outcome: trace.outcome || 'under-way',
    failed: isFailure(trace),
    source,
    node: trace.node ?? null,
    height: trace.height < 0 ? null : trace.height,
    ms,
    summary: describeEnding(trace) + describeForecast(trace),
  };
}

export function explain(trace: Trace, clock: Clock): Explanation {
  return {
    ...summarize(trace, clock),
    passedOver: trace.fruitless ? obstacles(trace.fruitless) : [],
    attempts: trace.attempts.map((attempt) => ({
      node: attempt.node,
      neededHeight: attempt.needed > 0 ? attempt.needed : null,
      hedge: attempt.isHedge,
      result: describeResult(attempt.result),
      ms: attempt.ms,
      passedOver: passedOver(attempt, trace),
    })),
    parts: trace.parts?.map((part) => explain(part, clock)) ?? [],
  };
}

function describeEnding({ kind, source, node = 'a node', height, outcome }: Trace): string {
  const known = ENDINGS.get(outcome);
  if (known !== undefined) return known;
  if (kind === 'batch') return 'It was a batch, and each call was routed by itself.';
  const basis = height < 0 ? '' : ` at height ${height}`;
  return {
    node: `${node} ${describeResult(outcome)}${basis}.`,
    cache: `It was answered from the cache${basis}.`,
    merged: `It shared the answer that ${node} gave to an equal request${basis}.`,
    balancer: `The balancer answered by itself${basis}.`,
  }[source];
}

/** Says so when the forecast, rather than anything that had happened yet, kept it from a node. */
function describeForecast({ attempts: [first] }: Trace): string {
  const avoided = [...(first?.setAside ?? [])].filter(([, why]) => why === 'forecast');
  if (avoided.length === 0) return '';
  return ` A forecast decided: it foresaw a slowdown on ${avoided.map(([node]) => node).join(' and ')}.`;
}
