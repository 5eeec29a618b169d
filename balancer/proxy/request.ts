import type { Batch, Call } from '../../src/chains/call.js';
import type { RouteOptions } from '../../src/config/route-rules.js';
import type { Ledger } from '../consensus/ledger.js';
import type { Replica } from '../consensus/replica.js';
import type { View } from '../consensus/view.js';
import type { ClientIdentity, Incoming, Reservation } from './incoming.js';
import { Trace } from './trace.js';

/** A request that the adapter has read. */
export interface Classified {
  readonly incoming: Incoming;
  readonly work: Call | Batch;
}

/** The one block at which several calls read `latest`. The first to need it chooses it. */
export class SharedBlock {
  private view: View | undefined;

  /** Undefined once the block has been given up, since the calls could then mix two branches. */
  in(current: View): View | undefined {
    this.view ??= current;
    return this.view.epoch === current.epoch ? this.view : undefined;
  }
}

/** Narrows the nodes that a call may go to, when answers are to be compared. */
export interface Restriction {
  /** No two requests that share this go to one node. */
  readonly taken: Map<Replica, Request>;
  /** The call is the balancer's own, so it neither waits nor costs a provider's fee. */
  readonly isBackground: boolean;
  /** This node alone will do, in service or not. */
  readonly only?: Replica;
}

export const NO_MEMORY: Reservation = { grow: () => true, shrink: () => undefined };

/** The client of the balancer's own requests. */
export const BALANCER: ClientIdentity = {
  key: '',
  address: '127.0.0.1',
  config: undefined,
  takeToken: undefined,
};

/** One call on its way through the layers. */
export class Request {
  client: ClientIdentity;
  memory: Reservation;
  accepts: Incoming['accepts'];
  minHeight: number;
  awaitsConfirmation: boolean;
  /** The calls of one batch share an object, by which they are packed together. */
  batch: object | undefined = undefined;
  block: SharedBlock | undefined = undefined;
  restriction: Restriction | undefined = undefined;
  /** Requests with equal keys may be given one answer. */
  shareKey: string | undefined = undefined;

  constructor(
    readonly call: Call,
    readonly ledger: Ledger,
    readonly options: RouteOptions,
    readonly trace: Trace,
    from: Omit<Incoming, 'message' | 'trace'>,
  ) {
    this.client = from.client;
    this.memory = from.memory;
    this.accepts = from.accepts;
    this.minHeight = from.minHeight;
    this.awaitsConfirmation = from.awaitsConfirmation;
  }

  /** Whether another request that shares its restriction has gone to this node. */
  isTakenByOther(replica: Replica): boolean {
    return (this.restriction?.taken.get(replica) ?? this) !== this;
  }

  /** A further call on this one's behalf, whose answer is taken whole. */
  derive(call = this.call): Request {
    const trace = new Trace(this.trace.id, this.ledger.clock.now());
    const request = new Request(call, this.ledger, this.options, trace, this);
    request.accepts = 'whole';
    request.awaitsConfirmation = false;
    request.block = this.block;
    return request;
  }

  /** Like `derive`, but it may outlive this request, and is the balancer's own. */
  detach(call = this.call): Request {
    const request = this.derive(call);
    request.client = BALANCER;
    request.memory = NO_MEMORY;
    request.minHeight = -1;
    request.block = undefined;
    return request;
  }
}
