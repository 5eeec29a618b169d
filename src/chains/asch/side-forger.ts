import type { Head } from '../adapter.js';

/** After this many blocks with neither seen first, one node no longer counts as another's follower. */
const ORDER_LASTS_BLOCKS = 5;
/** A forger empties its pool with every block. */
const POOL_LASTS_BLOCKS = 3;
const STUCK_AFTER_BLOCKS = 3;
/** A node that has gone unprobed for this long has left the pool. */
const GONE_AFTER_MS = 15_000;
const REMEMBERED_BLOCKS = 64;

/** One probe's result. */
export interface Sighting {
  readonly head: Head;
  /** When the probe was sent and answered, on the monotonic clock. */
  readonly askedAt: number;
  readonly answeredAt: number;
  /** When it was sent, in Unix milliseconds by the node's own clock. */
  readonly nodeTime: number;
}

/** What has been seen of a node since it last failed a probe. A promotion needs a restart. */
interface Evidence {
  last: Sighting;
  /** The nodes that had a block before this one did, and the newest such block. */
  readonly follows: Map<string, number>;
  /** How many blocks in a row it had early in their slot. */
  promptBlocks: number;
  /** Another node got one of those blocks after it. */
  hasLed: boolean;
  /** A transaction seen in its pool, and its height at the time. */
  pooled?: { readonly id: string; readonly height: number };
  keepsPool: boolean;
}

type Shortlist = (node: string, evidence: Evidence) => boolean;

/**
 * Which node forges one side chain. No route says so, but followers poll the forger, so they give
 * themselves away: a node that lacked a block after another was seen with it did not forge it.
 *
 * Say that a is seen with block 61, and b is then seen at 60, and later with the same 61. So b
 * follows a, and a has led. Blocks are matched by id, so a node that invents blocks, which no other
 * ever gets, cannot make the true forger look like a follower.
 */
export class SideForger {
  private readonly nodes = new Map<string, Evidence>();
  /** By block id, when each node was first seen with it. */
  private readonly holders = new Map<string, Map<string, number>>();
  /** No node's last sighting is older than this. */
  private oldestAt = -Infinity;

  constructor(private readonly blockTime: number) {}

  lastHead(node: string): Head | undefined {
    return this.nodes.get(node)?.last.head;
  }

  lost(node: string): void {
    this.nodes.delete(node);
  }

  saw(node: string, sighting: Sighting): void {
    const { head, askedAt, answeredAt } = sighting;
    if (askedAt - this.oldestAt > GONE_AFTER_MS) this.dropGone(node, askedAt);
    const holders = this.holdersOf(head.id);
    if (!holders.has(node)) holders.set(node, answeredAt);
    const evidence = this.nodes.get(node);
    if (!evidence) {
      const blank = { promptBlocks: 0, hasLed: false, keepsPool: false };
      this.nodes.set(node, { ...blank, last: sighting, follows: new Map() });
      return;
    }
    const { last, follows } = evidence;
    if (askedAt < last.askedAt) return;
    evidence.last = sighting;
    if (head.height <= last.head.height) return;

    const isLate = last.nodeTime > (head.time ?? Infinity) + this.blockTime / 2;
    evidence.promptBlocks = isLate ? 0 : evidence.promptBlocks + 1;
    for (const [other, seenAt] of holders) {
      if (other === node) continue;
      const leader = this.nodes.get(other);
      if (seenAt < last.askedAt) {
        follows.set(other, head.height);
        evidence.hasLed = false;
        leader?.follows.delete(node);
        if (leader && leader.promptBlocks > 0) leader.hasLed = true;
      } else {
        expire(follows, other, head.height);
        if (leader) expire(leader.follows, node, head.height);
      }
    }
  }

  /** Catches a follower whose forger is outside the pool, and so is never seen ahead of it. */
  sawInPool(node: string, ids: readonly string[]): void {
    const evidence = this.nodes.get(node);
    if (!evidence) return;
    const { pooled } = evidence;
    const { height } = evidence.last.head;
    if (pooled && ids.includes(pooled.id)) {
      if (height - pooled.height >= POOL_LASTS_BLOCKS) evidence.keepsPool = true;
    } else {
      evidence.pooled = ids[0] === undefined ? undefined : { id: ids[0], height };
    }
  }

  /**
   * Of the nodes that nothing rules out: the one that has led, else the main chain's forger, else
   * the one that is getting blocks promptly. A tie has no winner, since a wrong guess loses writes.
   */
  isForger(node: string, forgesMain: (node: string) => boolean): boolean {
    const shortlists: Shortlist[] = [
      (name, { hasLed }) => hasLed && forgesMain(name),
      (_, { hasLed }) => hasLed,
      (name) => forgesMain(name),
      (_, { promptBlocks }) => promptBlocks > 0,
    ];
    const evidence = this.nodes.get(node);
    if (!evidence) return false;
    // Most nodes are ruled out here, without a look at the whole fleet.
    const rank = shortlists.findIndex((list) => list(node, evidence) && this.only(list) === node);
    return rank >= 0 && shortlists.slice(0, rank).every((list) => this.only(list) === undefined);
  }

  /** The one node on the list that nothing rules out, if there is just one. */
  private only(isListed: Shortlist): string | undefined {
    let found: string | undefined;
    let promptHeight: number | undefined;
    for (const [node, evidence] of this.nodes) {
      const { follows, keepsPool, last } = evidence;
      if (follows.size > 0 || keepsPool || !isListed(node, evidence)) continue;
      const isStuck = this.isOld(last) && last.head.height < (promptHeight ??= this.promptHeight());
      if (isStuck) continue;
      if (found !== undefined) return undefined;
      found = node;
    }
    return found;
  }

  /** The highest tip of a node that keeps getting blocks. */
  private promptHeight(): number {
    let height = -1;
    for (const { last, promptBlocks } of this.nodes.values()) {
      if (promptBlocks > 1) height = Math.max(height, last.head.height);
    }
    return height;
  }

  private isOld({ head, nodeTime }: Sighting): boolean {
    return nodeTime - (head.time ?? nodeTime) > STUCK_AFTER_BLOCKS * this.blockTime;
  }

  private dropGone(answering: string, now: number): void {
    this.oldestAt = now;
    for (const [node, { last }] of this.nodes) {
      if (node !== answering && now - last.answeredAt > GONE_AFTER_MS) this.nodes.delete(node);
      else this.oldestAt = Math.min(this.oldestAt, last.answeredAt);
    }
  }

  private holdersOf(id: string): Map<string, number> {
    const holders = this.holders.get(id) ?? new Map<string, number>();
    this.holders.set(id, holders);
    if (this.holders.size > REMEMBERED_BLOCKS) {
      this.holders.delete(this.holders.keys().next().value as string);
    }
    return holders;
  }
}

function expire(follows: Map<string, number>, leader: string, height: number): void {
  if (height - (follows.get(leader) ?? height) >= ORDER_LASTS_BLOCKS) follows.delete(leader);
}
