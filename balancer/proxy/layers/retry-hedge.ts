import { isWrite } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { Clock, Timer } from '../../../src/clock.js';
import type { PoolConfig } from '../../../src/config/pool-schema.js';
import type { Replica } from '../../consensus/replica.js';
import { TIMED_OUT, wasDropped } from '../../upstream/transport-errors.js';
import {
  Attempt,
  isAnswered,
  Requirements,
  type AttemptResult,
  type AttemptService,
  type Miss,
} from '../attempt.js';
import { RetryBudget } from '../retry-budget.js';
import { Failures } from '../failures.js';
import type { Abort } from '../incoming.js';
import type { Claims } from '../balance/place.js';
import type { Policy } from '../policies/policy.js';
import type { RouteCosts } from '../policies/route-costs.js';
import type { Request } from '../request.js';
import type { Respond, Response, Result, Service } from '../service.js';

export interface Retrier {
  readonly config: PoolConfig;
  readonly clock: Clock;
  readonly policy: Policy;
  readonly costs: RouteCosts;
  readonly claims: Claims;
}

interface Context {
  readonly pool: Retrier;
  readonly next: AttemptService;
  readonly retries: RetryBudget;
  readonly hedges: RetryBudget;
}

interface Running {
  readonly attempt: Attempt;
  abort: Abort | undefined;
}

const MAX_FAILURES = 8;
/** A node's state may trail the head that it reports, so old answers are asked for again a while. */
const STALE_PATIENCE_MS = 3000;
const FIRST_BACKOFF_MS = 20;
const LONGEST_BACKOFF_MS = 250;

/** Moves a call to another node when one fails it, and asks a second when the first is slow. */
export function retryHedge(pool: Retrier, next: AttemptService): Service {
  const context = {
    pool,
    next,
    // The burst covers every request in flight on two nodes that die at once.
    retries: new RetryBudget({ perRequest: 0.2, perSecond: 10, burst: 256 }),
    hedges: new RetryBudget({ perRequest: 0.05, perSecond: 1, burst: 20 }),
  };
  return (request, respond) => {
    context.retries.earn();
    if (!isWrite(request.call)) context.hedges.earn();
    const attempts = new Attempts(context, request, respond);
    attempts.start();
    return (reason) => attempts.abort(reason);
  };
}

/** The attempts at one call. At most two are under way. */
class Attempts {
  private readonly needs: Requirements;
  private first: Running | undefined;
  private hedge: Running | undefined;
  private failures: Failures | undefined;
  private backoff: { timer?: Timer; delay: number; until: number } | undefined;
  /** A write was sent and not answered, so only a success can say what became of it. */
  private isInDoubt = false;
  private reason: Refusal | undefined;
  private isOver = false;

  constructor(
    private readonly context: Context,
    private readonly request: Request,
    private readonly respond: Respond,
  ) {
    this.needs = new Requirements(request, context.pool.costs.of(request.call));
  }

  start(): void {
    this.run((this.first = { attempt: new Attempt(this.needs, this), abort: undefined }));
  }

  abort(reason: Refusal): void {
    if (this.isOver) return;
    this.reason = reason;
    const { first, hedge } = this;
    if (!first) return this.finish(reason);
    hedge?.abort?.(reason);
    first.abort?.(reason);
  }

  overdue({ placement }: Attempt, nodeIsLost: boolean): void {
    const { needs, request } = this;
    const { pool, hedges } = this.context;
    const { call } = request;
    if (this.hedge || !placement || isWrite(call) || call.session !== undefined) return;
    const mayHedge = pool.config.hedge && call.kind === 'read' && !request.restriction;
    if (!nodeIsLost && !mayHedge) return;

    const now = pool.clock.now();
    const isWorthAsking = (other: Replica): boolean =>
      needs.tried?.has(other) !== true &&
      (nodeIsLost ||
        (!other.node.isThirdParty && pool.policy.hasSpare(other.node, now) && hedges.spend(now)));
    needs.mark(placement.replica, 'passed-over');
    this.run((this.hedge = { attempt: new Attempt(needs, this, isWorthAsking), abort: undefined }));
  }

  /** Whether it may be sent again after it may have arrived. Sessions carry messages, so not. */
  private get mayRepeat(): boolean {
    const { call } = this.request;
    return call.repeatable ?? !(isWrite(call) || call.session !== undefined);
  }

  private run(running: Running): void {
    running.abort = this.context.next(running.attempt, (result) => {
      if (running === this.first) this.first = this.hedge;
      this.hedge = undefined;
      if (!this.isOver) this.settle(running.attempt, result);
      else if (isAnswered(result)) result.stream?.destroy();
    });
  }

  private settle({ placement }: Attempt, result: AttemptResult): void {
    if ('code' in result) {
      if (!this.first) this.finish(this.reason ?? this.failures?.insteadOf(result) ?? result);
    } else if (!placement) this.giveUp();
    else if (isAnswered(result)) this.answered(placement.replica, result);
    else this.missed(placement.replica, result);
  }

  private answered(replica: Replica, response: Response): void {
    const { outcome, claims } = response.verdict;
    const { call, ledger } = this.request;
    if (outcome === 'good' || outcome === 'not-found' || outcome === 'caller-fault') {
      replica.breaker.succeeded();
      replica.routeBreakers.succeeded(call.route);
      if (claims)
        for (const key of [claims].flat()) this.context.pool.claims.set(key, replica.node);
      return this.finish(response);
    }

    // After any other outcome the node has done nothing, so even a write may go elsewhere.
    const mayHaveActed = outcome === 'node-fault' || outcome === 'node-error';
    const isRepeated = this.failed().answered(replica, response);
    if (outcome === 'node-error' && (isRepeated || !this.mayRepeat)) return this.finish(response);
    response.stream?.destroy();
    this.isInDoubt ||= outcome === 'node-fault' && isWrite(call);
    this.needs.mark(replica, 'ruled-out');
    if (outcome === 'refused' && !replica.node.isThirdParty) ledger.pollers.probe(replica);
    if (mayHaveActed) this.retryWithinBudget();
    else this.retry();
  }

  private missed(replica: Replica, miss: Miss): void {
    const { needs, request } = this;
    if (miss.miss === 'transport') return this.broke(replica, miss.error, miss.wasSent);
    if (miss.miss === 'too-old') return this.wasStale(replica);
    if (miss.miss === 'seek-higher') needs.wantsBest = true;
    else if (miss.miss === 'ahead') needs.mark(replica, 'passed-over');
    else if (miss.miss !== 'repack') {
      needs.mark(replica, 'ruled-out');
      if (miss.miss === 'may-be-pruned') this.failed().wasEmpty(miss.response);
      else this.failed().refused(refusals.notKept);
    }
    if (request.trace.attempts.length < 4 * MAX_FAILURES) this.retry();
    else this.giveUp();
  }

  private broke(replica: Replica, error: Error, wasSent: boolean): void {
    const { call, ledger } = this.request;
    const refusal = error === TIMED_OUT ? refusals.timedOut : refusals.nodesFailed;
    ledger.pollers.probe(replica);
    this.failed().broke(replica, wasSent ? refusal : refusals.noNode);
    this.isInDoubt ||= wasSent && isWrite(call);
    // An idle socket that closed just as it was reused deserves a second try, and a call that
    // never left may wait for its forger, or for the only holder, to come back or be replaced.
    const deservesMore = wasDropped(error) && !this.needs.tried?.has(replica);
    const isOnlyHolder = ledger.view.holders.every((holder) => holder === replica);
    const mayComeBack = !wasSent && (isWrite(call) || isOnlyHolder);
    this.needs.mark(replica, deservesMore || mayComeBack ? 'passed-over' : 'ruled-out');
    if (wasSent) this.retryWithinBudget();
    else if (mayComeBack) ledger.pollers.probe(replica, () => this.retry());
    else this.retry();
  }

  /** The node is not blamed. Once every node has been tried, each further try waits a little. */
  private wasStale(replica: Replica): void {
    const { needs, request } = this;
    const { clock } = this.context.pool;
    const now = clock.now();
    const backoff = (this.backoff ??= { delay: FIRST_BACKOFF_MS, until: now + STALE_PATIENCE_MS });
    needs.mark(replica, 'passed-over');
    this.failed().wasStale();
    if (now > backoff.until) return this.giveUp();
    if (request.ledger.view.holders.some((other) => !needs.tried?.has(other))) return this.retry();
    backoff.timer?.cancel();
    backoff.timer = clock.after(backoff.delay, () => this.retry());
    backoff.delay = Math.min(2 * backoff.delay, LONGEST_BACKOFF_MS);
  }

  private failed(): Failures {
    return (this.failures ??= new Failures(this.request.call, this.context.pool.clock));
  }

  private retryWithinBudget(): void {
    const { pool, retries } = this.context;
    if (this.first) return;
    if (this.mayRepeat && retries.spend(pool.clock.now())) this.retry();
    else this.giveUp();
  }

  private retry(): void {
    if (this.first || this.isOver) return;
    if (this.reason || (this.failures?.count ?? 0) >= MAX_FAILURES) this.giveUp();
    else this.start();
  }

  private giveUp(): void {
    if (!this.first) this.finish(this.reason ?? this.failures?.mostUseful ?? refusals.noNode);
  }

  private finish(result: Result): void {
    if (this.isOver) return;
    this.isOver = true;
    this.backoff?.timer?.cancel();
    this.first?.abort?.(refusals.cancelled);
    this.failures?.blame(result);
    const isUnknown = this.isInDoubt && !(isAnswered(result) && result.verdict.outcome === 'good');
    this.respond(isUnknown ? refusals.outcomeUnknown : result);
  }
}
