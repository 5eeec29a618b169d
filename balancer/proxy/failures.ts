import type { Outcome } from '../../src/chains/adapter.js';
import { isWrite, type Call } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Clock } from '../../src/clock.js';
import type { Replica } from '../consensus/replica.js';
import { isRefusal, type Response, type Result } from './service.js';

/** How much a result tells a client when no node is left to try. A node's own error tells most. */
const USEFULNESS = {
  failure: 0,
  refused: 1,
  'not-kept': 2,
  pruned: 3,
  unsupported: 4,
  'node-error': 5,
  empty: 6,
} as const;

/** What went wrong over one call's attempts: what to tell the client, and which nodes to blame. */
export class Failures {
  count = 0;
  mostUseful: Result = refusals.nodesFailed;
  private usefulness = -1;
  private readonly errors = new Set<string | undefined>();
  private readonly suspects: { replica: Replica; outcome: Outcome }[] = [];

  constructor(
    private readonly call: Call,
    private readonly clock: Clock,
  ) {}

  /** Takes an error that a node gave. True if another node has given the same. */
  answered(replica: Replica, response: Response): boolean {
    const { outcome, error } = response.verdict;
    const isWhole = response.stream === undefined;
    this.count++;
    if (outcome === 'node-fault' || outcome === 'node-error')
      this.suspects.push({ replica, outcome });
    if (outcome === 'node-fault' || !isWhole) this.offer(refusals.nodesFailed, 'failure');
    else if (outcome === 'pruned' || outcome === 'unsupported' || outcome === 'node-error') {
      this.offer(response, outcome);
    } else if (error !== undefined || isWrite(this.call)) this.offer(response, 'refused');
    else
      this.offer(response.answer.status === 429 ? refusals.overloaded : refusals.noNode, 'failure');

    if (outcome !== 'node-error') return false;
    const isRepeated = this.errors.has(error);
    this.errors.add(error);
    return isRepeated;
  }

  /** A connection failed, which no client's words can cause, so the node is blamed at once. */
  broke(replica: Replica, refusal: Refusal): void {
    this.count++;
    replica.breaker.failed(this.clock.now());
    this.offer(refusal, 'failure');
  }

  wasStale(): void {
    this.offer(refusals.behind, 'failure');
  }

  refused(refusal: Refusal): void {
    this.offer(refusal, 'not-kept');
  }

  /** Of answers that may each lack something, the longest is given, and is not kept as final. */
  wasEmpty(response: Response): void {
    const { mostUseful: best, usefulness } = this;
    const longest =
      usefulness === USEFULNESS.empty && !isRefusal(best) ? best.answer.body.length : -1;
    if (response.answer.body.length > longest)
      this.offer({ ...response, basis: 'at-least' }, 'empty');
  }

  /** What to give when the wait for another node has ended in `refusal`. */
  insteadOf(refusal: Refusal): Result {
    const isAboutWaiting = refusal.status === 503;
    return isAboutWaiting && this.usefulness > USEFULNESS.failure ? this.mostUseful : refusal;
  }

  /**
   * A client can make every node fail a call, so an error counts against a node only if another
   * node did better. A fault counts too when no other node was asked.
   */
  blame(result: Result): void {
    const { suspects, call } = this;
    const now = this.clock.now();
    const isBettered = !isRefusal(result) && result.verdict.outcome === 'good';
    for (const { replica, outcome } of suspects) {
      if (outcome === 'node-error') {
        if (isBettered) replica.routeBreakers.failed(call.route, now);
      } else if (isBettered || suspects.length === 1) replica.breaker.failed(now);
    }
  }

  private offer(result: Result, kind: keyof typeof USEFULNESS): void {
    if (USEFULNESS[kind] < this.usefulness) return;
    this.mostUseful = result;
    this.usefulness = USEFULNESS[kind];
  }
}
