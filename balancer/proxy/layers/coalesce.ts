import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { View } from '../../consensus/view.js';
import { isShareable } from '../headers.js';
import type { Abort } from '../incoming.js';
import type { Request } from '../request.js';
import { isRefusal, type Layer, type Respond, type Result, type Service } from '../service.js';
import { adopted } from './cache.js';

interface Follower {
  readonly request: Request;
  readonly respond: Respond;
  /** Set if it had to be sent by itself after all. */
  abort: Abort | undefined;
}

/** These say how the fleet is. Any other refusal may be due to the client that asked first. */
const SHARED_REFUSALS = new Set<Refusal>([refusals.nodesFailed, refusals.noNode, refusals.behind]);

/** One read on behalf of all who ask the same while it is under way. */
class Flight {
  private followers: Set<Follower> | undefined;
  private abort: Abort | undefined;
  private isAbandoned = false;

  constructor(
    private readonly next: Service,
    private readonly leader: Request,
    private readonly view: View,
  ) {}

  start(respond: Respond, onEnd: () => void): Abort {
    this.abort = this.next(this.leader, (result) => {
      onEnd();
      const { followers } = this;
      this.followers = undefined;
      respond(result);
      if (followers) for (const follower of followers) this.share(follower, result);
    });
    return (reason) => {
      // The read goes on for the others, though the client that asked first has left.
      this.isAbandoned = reason === refusals.cancelled && Boolean(this.followers?.size);
      if (!this.isAbandoned) this.abort?.(reason);
    };
  }

  /** A read that noted a lower height may be given an answer too old for this one. */
  suits({ ledger: { view }, minHeight, client }: Request): boolean {
    const { leader } = this;
    const isCurrent = view.epoch === this.view.epoch && view.floor === this.view.floor;
    // To wait for a read that is queued would be to take another client's place in the queue.
    const isMoving = leader.trace.attempts.length > 0 || leader.client.key === client.key;
    return isCurrent && isMoving && minHeight === leader.minHeight;
  }

  join(request: Request, respond: Respond): Abort {
    const follower: Follower = { request, respond, abort: undefined };
    (this.followers ??= new Set()).add(follower);
    return (reason) => {
      if (!this.followers?.delete(follower)) return follower.abort?.(reason);
      respond(reason);
      if (this.isAbandoned && this.followers.size === 0) this.abort?.(refusals.cancelled);
    };
  }

  private share(follower: Follower, result: Result): void {
    const { request, respond } = follower;
    // A stream cannot be shared, since the slowest reader would set the pace for all.
    const isShared = isRefusal(result)
      ? SHARED_REFUSALS.has(result)
      : !result.stream && isShareable(result.answer);
    if (!isShared) follower.abort = this.next(request, respond);
    else if (isRefusal(result)) respond(result);
    else {
      request.trace.source = 'merged';
      respond(adopted(result, request));
    }
  }
}

/** Merges identical reads that are under way at once. */
export const coalesce: Layer = (next) => {
  // Each slot is emptied when its read ends. A busy map's outgrown tables linger, and would
  // otherwise carry every finished request into the old generation of the heap.
  const underWay = new Map<string, { flight: Flight | undefined }>();

  return (request, respond) => {
    const { shareKey: key, block, batch, call, ledger } = request;
    // A call that reads at its batch's block cannot take the answer of one that does not.
    if (key === undefined || batch || (block && call.pin)) return next(request, respond);
    const running = underWay.get(key)?.flight;
    if (running?.suits(request)) return running.join(request, respond);

    const flight = new Flight(next, request, ledger.view);
    const slot = { flight: flight as Flight | undefined };
    underWay.set(key, slot);
    return flight.start(respond, () => {
      slot.flight = undefined;
      if (underWay.get(key) === slot) underWay.delete(key);
    });
  };
};
