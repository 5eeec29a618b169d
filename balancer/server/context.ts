import { jsonAnswer } from '../../src/chains/answer.js';
import type { Refusal } from '../../src/chains/refusal.js';
import type { Clock } from '../../src/clock.js';
import type { AccessObserver, Reply } from '../proxy/incoming.js';
import type { Trace, Traces } from '../proxy/trace.js';
import type { Admission, Admitted, Rejected } from './admission.js';
import type { MemoryBudget } from './memory-budget.js';
import type { Pacer } from '../pacer.js';

/** A request under way, or an open WebSocket. */
export interface Work {
  /** It has no end of its own, like a long poll or a tunnel, so a stop does not wait it out. */
  readonly isOpenEnded: boolean;
  /** Ends it at once. It leaves the set of work when the pool has accounted for its calls. */
  abandon(): void;
}

export interface OpenSocket extends Work {
  /** Holds it to the config that has just been committed. */
  review(): void;
  /** Closes it once its calls are answered. */
  finish(): void;
}

/** What every request and socket of the client port shares. */
export interface ServerContext {
  readonly clock: Clock;
  readonly traces: Traces;
  readonly memory: MemoryBudget;
  readonly pacer: Pacer;
  readonly observers: readonly AccessObserver[];
  /** Replaced by each reload. */
  readonly admission: Admission;
  readonly requests: Set<Work>;
  readonly sockets: Set<OpenSocket>;
  readonly isClosing: boolean;
}

/** Accounts for a request that ends outside any pool. */
export function reportEarlyEnd(
  { clock, observers }: ServerContext,
  trace: Trace,
  { pool, client }: Admitted | Rejected,
  { code, status }: Pick<Refusal, 'code' | 'status'>,
): void {
  trace.pool = pool?.name ?? '';
  trace.client = client.config?.name;
  trace.outcome = code;
  trace.status = status;
  trace.ms = clock.now() - trace.startedAt;
  for (const observer of observers) observer.finished(trace, undefined, client.address);
}

/** A refusal in the words of the request's chain, if it has one. */
export function wordRefusal({ pool }: Admitted | Rejected, refusal: Refusal): Reply {
  const answer =
    pool?.adapter.refuse(refusal) ?? jsonAnswer(refusal.status, { error: refusal.message });
  return { answer, refusal };
}
