import { PassThrough, pipeline, type Writable } from 'node:stream';
import type { Answer } from '../../src/chains/answer.js';
import type { Call } from '../../src/chains/call.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Ledger } from '../consensus/ledger.js';
import type { AnswerHead, Basis, Caller, Cancellable, Job } from '../proxy/job.js';
import type { Pool } from '../proxy/pool.js';
import type { Trace } from '../proxy/trace.js';
import type { SharedHeight } from './shared-height.js';

/** Whether the store was consulted, or else what the operator chose for when it is lost. */
export type SyncOutcome = 'synced' | 'serve' | 'refuse';

export interface Syncer {
  /** Calls `done` after an exchange with the store that began after this call. */
  sync(done: (outcome: SyncOutcome) => void): void;
}

const STORE_LOST: Refusal = {
  code: 'store-lost',
  status: 503,
  message: 'The balancer cannot reach its shared store, so an answer could be out of date',
  retryAfter: 1,
};

/** A read that notes the shared height after it arrives, and stores any rise before its reply. */
export class SharedJob implements Job, Cancellable {
  readonly call: Call;
  readonly caller: Caller;
  readonly trace: Trace;
  readonly stream: Job['stream'];
  private underWay: Cancellable | undefined;
  private heldStream: PassThrough | undefined;
  private epoch = 0;
  private isCancelled = false;

  constructor(
    private readonly syncer: Syncer,
    private readonly height: SharedHeight,
    private readonly pool: Pool,
    private readonly ledger: Ledger,
    private readonly job: Job,
  ) {
    ({ call: this.call, caller: this.caller, trace: this.trace } = job);
    this.stream = job.stream && ((head, basis) => this.holdStream(head, basis));
  }

  start(): void {
    this.afterSync((isSynced) => {
      this.epoch = this.ledger.served.epoch;
      if (isSynced && this.height.isFalling) this.start();
      else this.underWay = this.pool.routeAlone(this.ledger, this);
    });
  }

  reply(answer: Answer, basis: Basis): void {
    this.onceStored(this.ledger.served.height, () => this.job.reply(answer, basis));
  }

  refuse(refusal: Refusal): void {
    this.heldStream?.destroy();
    this.job.refuse(refusal);
  }

  cancel(): void {
    this.isCancelled = true;
    this.underWay?.cancel();
    this.heldStream?.destroy();
  }

  private holdStream(head: AnswerHead, basis: Basis): Writable {
    const held = (this.heldStream = new PassThrough());
    this.onceStored(this.ledger.served.height, () => {
      const destination = this.job.stream?.(head, basis);
      if (destination) pipeline(held, destination, () => undefined);
      else held.destroy();
    });
    return held;
  }

  private onceStored(height: number, send: () => void): void {
    if (this.ledger.served.epoch !== this.epoch) {
      // It may rest on a fall that the other balancers will not accept.
      this.heldStream?.destroy();
      this.start();
    } else if (height <= this.height.stored) send();
    else this.afterSync((isSynced) => (isSynced ? this.onceStored(height, send) : send()));
  }

  private afterSync(proceed: (isSynced: boolean) => void): void {
    const { clock, config } = this.pool;
    this.syncer.sync((outcome) => {
      if (this.isCancelled) return;
      const isLate = clock.now() - this.trace.startedAt > config.timeouts.request;
      if (outcome === 'refuse') this.refuse(STORE_LOST);
      else if (isLate) this.refuse(refusals.timedOut);
      else proceed(outcome === 'synced');
    });
  }
}
