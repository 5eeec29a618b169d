import { isWrite } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { Clock, Timer } from '../../../src/clock.js';
import type { Attempt, AttemptResult } from '../attempt.js';
import type { BatchTurns } from './batch-turns.js';
import type { Abort } from '../incoming.js';
import { isBacklogged, noWriter, type Placer, type WaitReason } from './place.js';
import type { Respond } from '../service.js';
import type { ClientShare, Waiter } from './slots.js';
import { heightWaitFor } from '../view-wait.js';

/** Sends the attempt or answers it, or else says what it must wait for. */
type Dispatch = (
  respond: Respond<AttemptResult>,
  hasTurn: boolean,
) => Abort | WaitReason | undefined;

/** Long enough for a forger to restart, or for a promoted one to be noticed. */
const LONGEST_WAIT_FOR_WRITER_MS = 25_000;

/** One attempt's wait for a node. Each reason has its own allowance. */
export class Wait implements Waiter {
  private readonly share: ClientShare;
  private reason: WaitReason | undefined;
  private timer: Timer | undefined;
  private sent: Abort | undefined;
  private readonly deadlines: Partial<Record<WaitReason, number>> = {};

  constructor(
    private readonly pool: Placer & { readonly clock: Clock },
    private readonly attempt: Attempt,
    private readonly turns: BatchTurns | undefined,
    private readonly respond: Respond<AttemptResult>,
    private readonly dispatch: Dispatch,
  ) {
    this.share = pool.slots.shareOf(attempt.needs.request.client);
  }

  private readonly wake = (): void => void this.offer();

  offer(): boolean {
    const { reason } = this;
    if (reason === undefined) return true;
    const finish: Respond<AttemptResult> = (result) => {
      this.leave();
      this.respond(result);
    };
    const outcome = this.dispatch(finish, reason === 'room');
    if (outcome === reason) return false;
    this.leave();
    if (typeof outcome === 'string') this.enter(outcome);
    else this.sent = outcome;
    return true;
  }

  enter(reason: WaitReason): void {
    const { pool, attempt, turns, share } = this;
    const { slots, config, clock } = pool;
    const { call, ledger } = attempt.needs.request;
    if (reason === 'turn') {
      this.reason = reason;
      return turns?.park(this.wake);
    }
    const limit = config.maxQueue + (isWrite(call) ? config.maxInFlight : 0);
    if (reason === 'room' && !slots.mayQueue(share, limit)) return this.refuse(reason);

    const now = clock.now();
    const deadline = (this.deadlines[reason] ??= now + this.allowance(reason));
    this.reason = reason;
    this.timer = clock.after(Math.max(0, Math.ceil(deadline - now)), () => this.refuse(reason));
    if (reason !== 'room') return void ledger.listeners.add(this.wake);
    turns?.enter();
    slots.enqueue(share, this);
  }

  abort(reason: Refusal): void {
    if (this.reason === undefined) return this.sent?.(reason);
    this.leave();
    this.respond(reason);
  }

  private leave(): void {
    const { reason, attempt, turns, pool } = this;
    const { ledger } = attempt.needs.request;
    this.reason = undefined;
    this.timer?.cancel();
    if (reason === 'turn') turns?.unpark(this.wake);
    else if (reason !== 'room') ledger.listeners.delete(this.wake);
    else {
      pool.slots.dequeue(this.share, this);
      turns?.leave();
    }
  }

  private allowance(reason: WaitReason): number {
    const { ledger } = this.attempt.needs.request;
    const { timeouts } = this.pool.config;
    // A client that waits behind its own transfers is no sign that the nodes are overloaded.
    if (reason === 'room')
      return timeouts[isBacklogged(this.pool, this.share) ? 'request' : 'queue'];
    if (reason === 'height') return heightWaitFor(ledger);
    const { blockTime, budget } = ledger.time;
    return Math.max(
      heightWaitFor(ledger),
      Math.min(blockTime + budget, LONGEST_WAIT_FOR_WRITER_MS),
    );
  }

  private refuse(reason: WaitReason): void {
    const { request, needed, setAside } = this.attempt.needs;
    const { trace, ledger } = request;
    const { usable, snapshot } = ledger.view;
    this.leave();
    if (trace.attempts.length === 0) trace.fruitless = { needed, setAside, fleet: snapshot };
    if (reason === 'room') this.respond(refusals.overloaded);
    else if (reason === 'writer') this.respond(noWriter(this.pool.config, request));
    else {
      const isBehind = usable.length > 0 && usable.every((it) => it.snapshot.verifiedTo < needed);
      this.respond(isBehind ? refusals.behind : refusals.noNode);
    }
  }
}
