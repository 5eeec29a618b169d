// Sends the reads of a client's batch to a node as a few batches of its own. Each call still has
// its own attempts, so retries, the cache and limits work as they do for a call that comes alone.
import { LRUCache } from 'lru-cache';
import type { Packing } from '../../../src/chains/adapter.js';
import type { Answer } from '../../../src/chains/answer.js';
import type { Call } from '../../../src/chains/call.js';
import { refusals, type Refusal } from '../../../src/chains/refusal.js';
import type { Replica } from '../../consensus/replica.js';
import { describeFailure } from '../../upstream/transport-errors.js';
import type { AttemptResult, PlacedAttempt, Requirements } from '../attempt.js';
import { Download, MAX_HELD_BYTES, type DownloadListener } from '../download.js';
import { headersToSend } from '../headers.js';
import type { Abort } from '../incoming.js';
import { Lease } from './lease.js';
import type { Measured } from '../policies/policy.js';
import { bodyOf, judge, measured, timeoutOf, type Sender } from '../send.js';
import type { Respond } from '../service.js';

interface Member {
  readonly attempt: PlacedAttempt;
  /** The milliseconds that it is expected to add to its pack. */
  readonly weight: number;
  /** Undefined once it has had its result. */
  respond: Respond<AttemptResult> | undefined;
}

const MAX_CALLS = 100;
/** No call waits for its pack's others much longer than this, so a slow one travels alone. */
const MAX_WORK_MS = 100;
/** Of a lone call's time, about this much goes on the request itself, which a pack pays once. */
const REQUEST_OVERHEAD_MS = 10;
/** An answer is taken apart in one turn of the event loop. A larger one is asked for in halves. */
const MAX_ANSWER_BYTES = 8 * 2 ** 20;
/** Size counts as work too, so that packs learn to stay at half of that. */
const MS_PER_BYTE = (2 * MAX_WORK_MS) / MAX_ANSWER_BYTES;
const LEAST_WEIGHT_MS = 0.1;
const MAX_ROUTES = 2000;

/** Learns what each route adds to a pack's time. */
export class PackWeights {
  private readonly learnt = new LRUCache<string, { ms: number }>({ max: MAX_ROUTES });

  of({ request: { call }, cost }: Requirements, { node }: Replica): number {
    const learnt = this.learnt.get(call.costKey ?? call.route)?.ms;
    return learnt ?? Math.max(1, cost.ms - node.link.roundTrip - REQUEST_OVERHEAD_MS);
  }

  /** Shares a pack's time among its routes, in proportion to what was expected of each. */
  learn(members: readonly Member[], ratio: number): void {
    const keyOf = ({ attempt: { needs } }: Member): string =>
      needs.request.call.costKey ?? needs.request.call.route;
    for (const [key, weight] of new Map(members.map((it) => [keyOf(it), it.weight]))) {
      const known = this.learnt.get(key);
      const seen = Math.max(LEAST_WEIGHT_MS, weight * ratio);
      this.learnt.set(key, {
        ms: known ? known.ms + 0.2 * (Math.min(seen, 4 * known.ms) - known.ms) : seen,
      });
    }
  }
}

export function isPackable({ request: { call }, packLimit }: Requirements): boolean {
  return (
    (call.kind === 'read' || call.kind === 'pending') && call.session === undefined && packLimit > 1
  );
}

/** One request to a node. It takes calls until the next turn of the event loop. */
export class Pack implements DownloadListener {
  private readonly members: Member[] = [];
  private readonly cost = { ms: 0 };
  private limit: number;
  private waiting = 0;
  private lease: Lease | undefined;
  private download: Download | undefined;
  private readonly first: PlacedAttempt;
  readonly replica: Replica;
  readonly rank: number;

  constructor(
    private readonly pool: Sender,
    private readonly packing: Packing,
    private readonly weights: PackWeights,
    first: PlacedAttempt,
    private readonly onEnd: () => void,
  ) {
    ({ replica: this.replica, rank: this.rank } = first.placement);
    const { node } = this.replica;
    this.first = first;
    this.limit = Math.min(MAX_CALLS, node.capabilities.cap('batch'));
    // The slot is taken now, so that the next pack sees this node as busier.
    const { request, cost } = first.needs;
    this.lease = new Lease(pool, node, request, { ms: cost.ms, hedgeAfter: cost.hedgeAfter });
    setImmediate(() => this.send());
  }

  hasRoomFor(needs: Requirements): boolean {
    const { members, cost } = this;
    return (
      this.isOpen &&
      members.length < needs.packLimit &&
      cost.ms + this.weights.of(needs, this.replica) <= MAX_WORK_MS &&
      needs.request.call.request.url === this.first.needs.request.call.request.url
    );
  }

  get isOpen(): boolean {
    return (
      this.download === undefined && this.lease !== undefined && this.members.length < this.limit
    );
  }

  add(attempt: PlacedAttempt, respond: Respond<AttemptResult>): Abort {
    const member: Member = {
      attempt,
      respond,
      weight: this.weights.of(attempt.needs, this.replica),
    };
    this.members.push(member);
    this.waiting++;
    this.cost.ms += member.weight;
    this.limit = Math.min(this.limit, attempt.needs.packLimit);
    return (reason) => {
      if (this.waiting === 1 && member.respond) this.end('inconclusive');
      this.give(member, reason);
    };
  }

  answered(answer: Answer): void {
    const { members, pool, replica, cost } = this;
    // A lone call is sent plain. A node that limits the rate has said nothing against batches.
    const isPlain = members.length === 1 || answer.status === 429;
    const answers = isPlain ? members.map(() => answer) : this.packing.unpack(this.calls(), answer);
    const results = members.map(({ attempt }, index) => {
      const own = answers?.[index];
      return own ? judge(pool, attempt, own) : this.repack(attempt);
    });
    const isGood = results.every((it) => 'verdict' in it && measured(it.verdict) === 'answered');
    const elapsed = this.end(isGood ? 'answered' : 'inconclusive');
    const work = Math.max(elapsed - replica.node.link.roundTrip, answer.body.length * MS_PER_BYTE);
    if (answers) this.weights.learn(members, work / cost.ms);
    members.forEach((member, index) => this.give(member, results[index] as AttemptResult));
  }

  failed(error: Error, wasSent: boolean): void {
    this.end('failed');
    for (const member of this.members) {
      member.attempt.placement.trace.result = describeFailure(error);
      this.give(member, { miss: 'transport', error, wasSent });
    }
  }

  overflowed(refusal: Refusal): void {
    const { members, cost } = this;
    const maySplit = refusal === refusals.answerTooLarge && members.length > 1;
    this.end('inconclusive');
    if (maySplit) this.weights.learn(members, (MAX_ANSWER_BYTES * MS_PER_BYTE) / cost.ms);
    for (const member of members)
      this.give(member, maySplit ? this.repack(member.attempt) : refusal);
  }

  /** To hedge a part of a pack would not bring its batch's reply any nearer. */
  overdue(nodeIsLost: boolean): void {
    if (!nodeIsLost && this.members.length > 1) return;
    for (const { attempt, respond } of this.members) {
      if (respond) attempt.owner.overdue(attempt, nodeIsLost);
    }
  }

  private repack({ placement, needs }: PlacedAttempt): AttemptResult {
    placement.trace.result = 'repack';
    needs.packLimit = this.members.length >> 1;
    return { miss: 'repack' };
  }

  private calls(): Call[] {
    return this.members.map(({ attempt }) => attempt.needs.request.call);
  }

  private send(): void {
    const { pool, members, replica, first, cost, lease } = this;
    if (!lease) return;
    const { call, client, memory } = first.needs.request;
    const bodies = members.map(({ attempt }) => bodyOf(attempt) ?? Buffer.alloc(0));
    const timeout = Math.max(...members.map(({ attempt }) => timeoutOf(pool.config, attempt)));
    const overdueAfter = Math.ceil(first.needs.cost.hedgeAfter + cost.ms);
    lease.expect(cost.ms + replica.node.link.roundTrip);
    const limits = {
      memory,
      pacer: pool.pacer,
      client: client.key,
      mayStream: false,
      maxHeld: members.length > 1 ? MAX_ANSWER_BYTES : MAX_HELD_BYTES,
      overdueAfter,
      timeout,
    };
    this.download = new Download(pool.clock, replica, limits, this);
    this.download.start({
      method: call.request.method,
      url: call.request.url,
      headers: headersToSend(call, client.address, replica.node),
      body: members.length > 1 ? this.packing.pack(this.calls(), bodies) : bodies[0],
    });
  }

  /** Gives the milliseconds that it took. */
  private end(how: Measured): number {
    const { lease } = this;
    if (!lease) return 0;
    this.lease = undefined;
    this.download?.close();
    lease.release(how);
    for (const { attempt } of this.members) attempt.placement.trace.ms = lease.elapsed;
    this.onEnd();
    return lease.elapsed;
  }

  private give(member: Member, result: AttemptResult): void {
    const { respond } = member;
    if (!respond) return;
    member.respond = undefined;
    this.waiting--;
    respond(result);
  }
}
