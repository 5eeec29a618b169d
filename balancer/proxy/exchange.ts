import type { Outcome, Verdict } from '../../src/chains/adapter.js';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import { isWrite } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Ledger } from '../consensus/ledger.js';
import { Replica } from '../consensus/replica.js';
import { describeFailure, TIMED_OUT, wasDropped } from '../upstream/transport-errors.js';
import { Attempt, type AttemptOwner } from './attempt.js';
import { CallDemand } from './call-demand.js';
import type { AnswerHead, Basis, Cancellable, Job } from './job.js';
import { Patience, type WaitReason } from './patience.js';
import { place, wouldStampede } from './place.js';
import type { RouteCost } from './policies/policy.js';
import type { Pool } from './pool.js';
import { weighAfterProbe, weighAtOnce, type Finding } from './weigh.js';

const MAX_ATTEMPTS = 8;
const DEFAULT_THROTTLE_S = 1;
const LONGEST_THROTTLE_S = 60;

/** Carries one call from choosing a node to the reply: attempts, retries, hedges and judging. */
export class Exchange implements AttemptOwner, Cancellable {
  readonly cost: RouteCost;
  private readonly demand: CallDemand;
  /** The attempts under way: one, or two when hedged. */
  private first: Attempt | undefined;
  private second: Attempt | undefined;
  private patience: Patience | undefined;
  /** What the client gets when no node is left to try. */
  private fallback: Refusal | { answer: Answer; basis: Basis } = refusals.nodesFailed;
  private attempts = 0;
  /** A write was sent and not answered, so only a success can say what became of it. */
  private isInDoubt = false;
  private isOver = false;

  constructor(
    readonly pool: Pool,
    private readonly ledger: Ledger,
    readonly job: Job,
  ) {
    this.cost = pool.costs.of(job.call);
    this.demand = new CallDemand(pool, ledger, job.call, this.cost, job.caller.minHeight);
  }

  /** Sends the call if a node can take it. Called again whenever that may have changed. */
  wake(): void {
    if (this.isOver || this.first) return;
    const { pool, ledger, job } = this;
    const now = pool.clock.now();
    const placement = place(pool, ledger, this.demand, now);
    if (placement instanceof Replica) {
      const holdsBack = job.call.kind === 'read' && wouldStampede(ledger, placement, now);
      if (!holdsBack || !this.wait('followers')) this.send(placement, now);
    } else if (placement === 'exhausted') this.fail();
    else if (typeof placement === 'string') this.wait(placement);
    else this.refuse(placement);
  }

  cancel(): void {
    // A write is seen through, so that a later lookup can be sent to the node that took it.
    if (this.first?.wasSent && isWrite(this.job.call)) this.attempts = MAX_ATTEMPTS;
    else this.end();
  }

  refuse(refusal: Refusal): void {
    if (!this.end()) return;
    const { job, demand, ledger } = this;
    if (this.attempts === 0) {
      const { needed, setAside } = demand;
      job.trace.fruitless = { needed, setAside, fleet: ledger.snapshot };
    }
    job.refuse(this.isInDoubt ? refusals.outcomeUnknown : refusal);
  }

  answered(attempt: Attempt, answer: Answer): void {
    const { call } = this.job;
    const { replica } = attempt;
    const now = this.pool.clock.now();
    if (answer.status === 429) return this.throttled(attempt, answer, now);

    const verdict = this.pool.adapter.judge(call, answer, replica.node.name);
    const { outcome } = verdict;
    attempt.trace.result = outcome;
    if (outcome === 'node-fault') return this.faulted(attempt, refusals.nodesFailed, true);
    if (outcome !== 'good' && this.isInDoubt) return this.refuse(refusals.outcomeUnknown);
    if (outcome !== 'refused' && outcome !== 'pruned') {
      replica.breaker.succeeded();
      if (verdict.claims !== undefined) this.pool.claim(verdict.claims, replica.node);
      return this.weigh(attempt, verdict, verdict.answer ?? answer);
    }

    if (outcome === 'refused') this.ledger.probe(replica);
    else if (call.history) replica.learnPruned(call.history.kind, call.history.from, now);
    this.demand.ruleOut(replica);
    const basis = { node: replica.node.name, outcome, height: -1, isSettled: false };
    const saysWhy = outcome === 'pruned' || isWrite(call);
    this.fallback = saysWhy ? { answer: verdict.answer ?? answer, basis } : refusals.noNode;
    this.retry(attempt);
  }

  overflowed(attempt: Attempt, head: AnswerHead): void {
    if (!this.job.stream || this.job.call.whole) return this.refuse(refusals.answerTooLarge);
    const outcome = head.status >= 500 ? 'node-fault' : 'good';
    attempt.trace.result = outcome;
    if (outcome === 'good') this.weigh(attempt, { outcome }, undefined);
    else this.faulted(attempt, refusals.nodesFailed, true);
  }

  failed(attempt: Attempt, error: Error): void {
    attempt.trace.result = describeFailure(error);
    this.ledger.probe(attempt.replica);
    const refusal = error === TIMED_OUT ? refusals.timedOut : refusals.nodesFailed;
    // An idle socket that closed just as it was reused deserves a second try.
    this.faulted(attempt, attempt.wasSent ? refusal : refusals.noNode, !wasDropped(error));
  }

  overdue(attempt: Attempt, nodeIsLost: boolean): void {
    const { pool, ledger, demand, job } = this;
    const { call } = job;
    if (this.second || isWrite(call) || call.session !== undefined) return;
    if (!nodeIsLost && (!pool.config.hedge || call.kind !== 'read')) return;

    const now = pool.clock.now();
    if (!demand.tried?.includes(attempt.replica)) demand.passOver(attempt.replica);
    const other = place(pool, ledger, demand, now);
    if (!(other instanceof Replica) || demand.tried?.includes(other)) return;
    const isWorthIt = (): boolean =>
      !other.node.config.backup && pool.policy.hasSpare(other.node, now) && pool.hedges.spend(now);
    if (nodeIsLost || isWorthIt()) this.send(other, now);
  }

  /** Whether it may be sent again after it may have arrived. Sessions carry messages, so not. */
  private get mayRepeat(): boolean {
    const { call } = this.job;
    return call.repeatable ?? !(isWrite(call) || call.session !== undefined);
  }

  private wait(reason: WaitReason): boolean {
    this.patience ??= new Patience(this.pool, this.ledger, this);
    return this.patience.wait(reason, isWrite(this.job.call));
  }

  private send(replica: Replica, now: number): void {
    const { ledger, demand, job } = this;
    const { call } = job;
    this.patience?.renew();
    this.attempts++;
    // Claimed before the answer, so that concurrent writes on one subject meet on one node.
    if (call.about !== undefined && isWrite(call)) this.pool.claim(call.about, replica.node);
    const trace = {
      node: replica.node.name,
      needed: demand.needed,
      isHedge: this.first !== undefined,
      fleet: ledger.snapshot,
      setAside: demand.setAside,
      result: 'cancelled',
      ms: 0,
    };
    job.trace.attempts.push(trace);
    const pinned = call.pin
      ? Math.min(replica.height, Math.max(demand.needed, ledger.served.height))
      : -1;
    const attempt = new Attempt(this, replica, trace, pinned, now);
    if (this.first) this.second = attempt;
    else this.first = attempt;
    attempt.send();
  }

  /** Holds a valid answer to the guarantees. `answer` is undefined when it will be streamed. */
  private weigh(attempt: Attempt, verdict: Verdict, answer: Answer | undefined): void {
    const { ledger, demand } = this;
    if (this.job.call.kind !== 'read') return this.accept(attempt, verdict.outcome, answer, -1);
    const finding = weighAtOnce(ledger, demand, attempt, verdict);
    if (finding !== undefined) return this.conclude(attempt, verdict, answer, finding);
    ledger.probe(attempt.replica, () => {
      if (attempt !== this.first && attempt !== this.second) return;
      this.conclude(attempt, verdict, answer, weighAfterProbe(ledger, demand, attempt, verdict));
    });
  }

  private conclude(
    attempt: Attempt,
    verdict: Verdict,
    answer: Answer | undefined,
    finding: Finding,
  ): void {
    const { demand, job } = this;
    if (typeof finding === 'number') {
      const inPlace = (job.call.height ?? -1) > finding ? job.call.beyondHead?.() : undefined;
      const outcome = inPlace ? 'caller-fault' : verdict.outcome;
      return this.accept(attempt, outcome, inPlace ?? answer, finding);
    }
    // Either way the node is not blamed.
    if (finding === 'seek-higher') demand.wantsBest = true;
    else {
      attempt.trace.result = finding;
      this.ledger.probe(attempt.replica);
      demand.passOver(attempt.replica);
    }
    this.fallback = refusals.behind;
    this.retry(attempt);
  }

  private accept(
    attempt: Attempt,
    outcome: Outcome,
    answer: Answer | undefined,
    height: number,
  ): void {
    const { job } = this;
    const isSettled = this.demand.isSettled && outcome === 'good';
    const basis: Basis = { node: attempt.replica.node.name, outcome, height, isSettled };
    if (answer) {
      if (this.end()) job.reply(answer, basis);
      return;
    }
    this.release(attempt);
    const destination = this.end() ? job.stream?.(attempt, basis) : undefined;
    if (destination) attempt.pipe(destination);
    else attempt.close();
  }

  private throttled(attempt: Attempt, answer: Answer, now: number): void {
    const seconds = Number(headerOf(answer, 'retry-after')) || DEFAULT_THROTTLE_S;
    attempt.trace.result = 'throttled';
    attempt.replica.node.load.throttledUntil = now + 1000 * Math.min(seconds, LONGEST_THROTTLE_S);
    this.demand.ruleOut(attempt.replica);
    this.fallback = refusals.overloaded;
    if (this.mayRepeat) this.retry(attempt);
    else this.fail();
  }

  private faulted(attempt: Attempt, refusal: Refusal, isFinalForNode: boolean): void {
    const { pool, demand, job } = this;
    const { replica, wasSent } = attempt;
    const now = pool.clock.now();
    replica.breaker.failed(now);
    this.isInDoubt ||= wasSent && isWrite(job.call);
    if (wasSent && !this.mayRepeat) return this.refuse(refusal);
    if (isFinalForNode) demand.ruleOut(replica);
    else demand.passOver(replica);
    this.fallback = refusal;
    if (wasSent && !this.second && !pool.retries.spend(now)) this.fail();
    else this.retry(attempt);
  }

  private retry(attempt: Attempt): void {
    const { pool, job } = this;
    this.release(attempt);
    attempt.close();
    if (this.first) return;
    const isLate = pool.clock.now() - job.trace.startedAt >= pool.config.timeouts.request;
    if (this.attempts >= MAX_ATTEMPTS || isLate) this.fail();
    else this.wake();
  }

  private fail(): void {
    const { fallback } = this;
    if ('code' in fallback) this.refuse(fallback);
    else if (this.end()) this.job.reply(fallback.answer, fallback.basis);
  }

  private release(attempt: Attempt): void {
    if (attempt === this.first) this.first = this.second;
    this.second = undefined;
  }

  /** Stops everything under way. True the first time, so that there is one reply. */
  private end(): boolean {
    if (this.isOver) return false;
    this.isOver = true;
    const { first, second } = this;
    this.first = this.second = undefined;
    this.patience?.stop();
    first?.close();
    second?.close();
    return true;
  }
}
