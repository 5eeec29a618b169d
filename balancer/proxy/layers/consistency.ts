// The rule that keeps reads from going back in time.
//
// A block may land while a query runs, so the height behind an answer is a range. Its low end is
// the node's head before the request left, and its high end is the head that a probe finds after the
// answer came. The answer is accepted if its low end reaches the height that was served when the
// request arrived, and is held until the served height covers its high end.
//
// Say 100 is served, and a node at 100 answers. The probe finds it at 101, so the answer may show
// block 101. It leaves once 101 is served, and every later read then needs a node at 101.
import type { Verdict } from '../../../src/chains/adapter.js';
import type { Refusal } from '../../../src/chains/refusal.js';
import type { View } from '../../consensus/view.js';
import {
  isAnswered,
  type AttemptResult,
  type AttemptService,
  type PlacedAttempt,
} from '../attempt.js';
import type { Abort } from '../incoming.js';
import { RANKS } from '../balance/select.js';
import type { Respond, Response } from '../service.js';
import { waitForView } from '../view-wait.js';

/** These answers show no state, so they go straight back to be tried elsewhere. */
const STATELESS = new Set(['refused', 'pruned', 'unsupported', 'node-fault']);
/** After the budget for keeping up, fewer copies do. This is the time to notice that, and save. */
const COVER_MARGIN_MS = 1500;
const SECOND_COPY_MS = 25;

export function consistency(next: AttemptService): AttemptService {
  return (attempt, respond) => {
    let check: Check | undefined;
    const abort = next(attempt, (result) => {
      if (!isAnswered(result) || STATELESS.has(result.verdict.outcome)) return respond(result);
      check = new Check(attempt as PlacedAttempt, result, respond);
      check.start();
    });
    return (reason) => (check ? check.abort(reason) : abort?.(reason));
  };
}

/** Holds one answer to the rule. */
class Check {
  private readonly low: number;
  /** The answer depends on nothing above this block, so it holds at any height from there on. */
  private readonly fixedAt: number | undefined;
  private stopWaiting: Abort | undefined;
  private isOver = false;

  constructor(
    private readonly attempt: PlacedAttempt,
    private readonly response: Response,
    private readonly respond: Respond<AttemptResult>,
  ) {
    const { verdict } = response;
    const { pinned, tip } = attempt.placement;
    const { fixed, height } = attempt.needs.request.call;
    this.low = pinned?.height ?? verdict.height ?? verdict.low ?? tip.head.height;
    const named = fixed && height !== undefined && height <= this.low ? height : undefined;
    const mayBeFixed = verdict.outcome === 'good' && !pinned && !this.isBeyondHead;
    this.fixedAt = mayBeFixed ? (verdict.fixedAt ?? named) : undefined;
  }

  start(): void {
    const { attempt, response, low, fixedAt } = this;
    const { needs, placement } = attempt;
    const { call, ledger, block } = needs.request;
    const { verdict } = response;
    if (call.kind !== 'read') return this.coverNamedBlock(verdict);

    // Not-found is final only from the best known height. It gets one retry.
    const mayBeHigher = verdict.outcome === 'not-found' || (call.height ?? -1) > low;
    const isBelowBest = low < ledger.view.best && !placement.pinned && !needs.wantsBest;
    if (mayBeHigher && isBelowBest) return this.finish({ miss: 'seek-higher' });
    // The calls of a batch read at the block that was served when the batch arrived.
    const isAtSharedBlock = block !== undefined && placement.pinned !== undefined;
    if (fixedAt === undefined && low < needs.floor && !isAtSharedBlock) {
      return needs.isFinal ? this.finish({ miss: 'seek-higher' }) : this.reject();
    }

    const proof = this.proofById();
    if (proof === false) this.reject();
    else if (proof) this.accept(placement.pinned?.height ?? fixedAt ?? -1);
    else this.confirm();
  }

  abort(reason: Refusal): void {
    // What a write or a session did cannot be undone, so its answer is given in any case.
    this.finish(this.attempt.needs.request.call.kind === 'read' ? reason : this.response);
    this.stopWaiting?.(reason);
  }

  /** A node answers in part for a range that ends past its head. */
  private get isBeyondHead(): boolean {
    const { beyondHead, height = -1 } = this.attempt.needs.request.call;
    return beyondHead !== undefined && height > this.low;
  }

  /** Whether the answer is from the served branch, where that is known without a probe. */
  private proofById(): boolean | undefined {
    const { attempt, fixedAt } = this;
    const { call, ledger } = attempt.needs.request;
    const { outcome, blockId } = this.response.verdict;
    const { view } = ledger;
    if (fixedAt !== undefined && fixedAt > view.height) return undefined;
    const servedId = fixedAt === undefined ? undefined : view.served?.ids.get(fixedAt);
    if (blockId !== undefined && typeof servedId === 'string') return blockId === servedId;
    if (call.byBlockId && (outcome === 'good' || outcome === 'caller-fault')) return true;
    // A provider bills each probe, and its final blocks do not change.
    const isFinal = fixedAt !== undefined && fixedAt <= view.finalHeight;
    return isFinal && attempt.placement.replica.node.isThirdParty ? true : undefined;
  }

  /** A node may stall between its answer and the probe, so this wait is hedged too. */
  private confirm(): void {
    const { attempt } = this;
    const { request, cost } = attempt.needs;
    const { clock, pollers } = request.ledger;
    const overdue = clock.after(cost.hedgeAfter, () => {
      if (!this.isOver) attempt.owner.overdue(attempt, false);
    });
    pollers.probe(attempt.placement.replica, (isCurrent) => {
      overdue.cancel();
      this.probed(isCurrent);
    });
  }

  private probed(isCurrent: boolean): void {
    if (this.isOver) return;
    const { needs, placement } = this.attempt;
    const { replica, pinned, rank } = placement;
    const { ledger } = needs.request;
    const { height } = replica;
    const high = pinned?.height ?? this.fixedAt ?? this.response.verdict.height ?? height;
    // The node has failed, gone back or changed branch, so nothing is known of the answer.
    if (!isCurrent || !this.isUnmoved() || height < Math.max(high, this.low)) return this.reject();
    if (replica.snapshot.verifiedTo >= high) return this.accept(high);

    const { holders, rising } = ledger.view;
    const hasOther = holders.some(
      (other) => other.height <= rising && !other.node.config.backup && !needs.tried?.has(other),
    );
    const hold = (): void =>
      this.waitUntilServed(high, (isServed) => (isServed ? this.accept(high) : this.reject()));
    if (!hasOther || rank >= RANKS.ahead) return hold();
    // The other nodes are being probed now. They are given as long as it would take to ask again.
    const ms = Math.min(Math.max(SECOND_COPY_MS, needs.cost.ms), ledger.time.budget);
    const isMet = (): boolean => ledger.raiseTo(high);
    if (isMet()) return hold();
    this.stopWaiting = waitForView({ ledger, ms, isMet }, (view) => {
      if ('code' in view) this.finish({ miss: 'ahead' });
      else hold();
    });
  }

  /** A write or a session may name a block, which its client must then find served. */
  private coverNamedBlock({ fixedAt }: Verdict): void {
    const { needs, placement } = this.attempt;
    const { ledger } = needs.request;
    if (fixedAt === undefined || fixedAt <= ledger.view.height) return this.finish(this.response);
    ledger.pollers.probe(placement.replica);
    this.waitUntilServed(fixedAt, () => this.finish(this.response));
  }

  private waitUntilServed(high: number, done: (isServed: boolean) => void): void {
    const { ledger } = this.attempt.needs.request;
    const { replica } = this.attempt.placement;
    const isServed = (): boolean => replica.snapshot.verifiedTo >= high && this.isUnmoved();
    const isMet = (): boolean => {
      ledger.raiseTo(high);
      return isServed() || !this.isUnmoved();
    };
    const ms = ledger.time.budget + COVER_MARGIN_MS;
    this.stopWaiting = waitForView({ ledger, ms, isMet }, () => done(isServed()));
  }

  /** Whether the node is on the branch that it was on when the request left, and that is served. */
  private isUnmoved(): boolean {
    const { needs, placement } = this.attempt;
    const { replica, tip, epoch } = placement;
    return (
      replica.tip?.ids === tip.ids &&
      replica.height >= 0 &&
      needs.request.ledger.view.epoch === epoch
    );
  }

  private reject(): void {
    const { needs, placement } = this.attempt;
    if (!this.isOver) needs.request.ledger.pollers.probe(placement.replica);
    this.finish({ miss: 'too-old' });
  }

  private accept(high: number): void {
    const { attempt, response, low, fixedAt } = this;
    const { needs, placement } = attempt;
    const { call, ledger } = needs.request;
    const { view } = ledger;
    if (view.epoch !== placement.epoch) return this.reject();
    const { replica, stream } = response;
    const inPlace = this.isBeyondHead ? call.beyondHead?.() : undefined;
    if (inPlace) stream?.destroy();
    this.finish({
      answer: inPlace ?? response.answer,
      verdict: inPlace ? { outcome: 'caller-fault' } : response.verdict,
      replica,
      height: fixedAt === undefined ? Math.min(low, view.height) : Math.max(fixedAt, needs.floor),
      basis: basisOf(view, fixedAt, low === high),
      stream: inPlace ? undefined : stream,
    });
  }

  private finish(result: AttemptResult): void {
    if (this.isOver) return;
    this.isOver = true;
    if (!isAnswered(result)) this.response.stream?.destroy();
    if ('miss' in result && result.miss !== 'seek-higher') {
      this.attempt.placement.trace.result = result.miss;
    }
    this.respond(result);
  }
}

function basisOf(view: View, fixedAt: number | undefined, isExact: boolean): Response['basis'] {
  if (fixedAt !== undefined) return fixedAt <= view.finalHeight ? 'final' : 'exact';
  return isExact ? 'exact' : 'at-least';
}
