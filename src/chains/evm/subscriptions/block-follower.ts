import { sleep, type Clock } from '../../../clock.js';
import type { ChainFeed, Head } from '../../adapter.js';
import { valueOf } from '../../jsonrpc/json-text.js';
import { toQuantity } from '../block-ref.js';
import { toHead } from '../prober.js';
import { askPool } from './ask-pool.js';

/** What to make of each block of the served branch. */
export interface BlockReader<Content> {
  /** `block` is its JSON text. Undefined means that it must be tried again. */
  read(head: Head, block: string): Promise<Content | undefined> | Content;
  added(content: Content): void;
  /** Called for each block that a reorg drops, newest first. */
  removed?(content: Content): void;
  /** The follower cannot go on without a gap, and has stopped. */
  failed(reason: string): void;
}

interface Block<Content> {
  readonly head: Head;
  readonly content?: Content;
}

/** This many blocks are read at once, so that a long round trip does not set the pace. */
const READ_AHEAD = 32;
const RETRY_MS = 250;
const GIVE_UP_MS = 30_000;

/**
 * Walks the served branch block by block. It leans on no one node's stream, so a node that dies or
 * falls silent can cause neither a gap nor a duplicate.
 */
export class BlockFollower<Content> {
  /** The latest blocks passed, oldest first. Those that it began at have no content. */
  private readonly passed: Block<Content>[] = [];
  private readonly reads = new Map<number, Promise<Block<Content> | undefined>>();
  private next = Infinity;
  private state: 'idle' | 'walking' | 'stopped' = 'idle';
  private readonly stopListening: () => void;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
    private readonly depth: number,
    private readonly reader: BlockReader<Content>,
  ) {
    this.stopListening = feed.onServed(() => this.wake());
    this.wake();
  }

  stop(): void {
    this.state = 'stopped';
    this.stopListening();
  }

  private wake(): void {
    const target = this.target();
    if (!target) return;
    this.readAhead(target);
    if (this.state === 'idle') void this.walk();
  }

  private async walk(): Promise<void> {
    this.state = 'walking';
    let movedAt = this.clock.now();
    for (let target = this.target(); target; target = this.target()) {
      this.readAhead(target);
      const height = Math.min(this.next, target.height);
      const block = await this.read(height);
      this.reads.delete(height);
      if (this.isStopped) return;
      if (block && this.step(block)) movedAt = this.clock.now();
      else if (this.clock.now() - movedAt < GIVE_UP_MS) await sleep(this.clock, RETRY_MS);
      else this.fail(`No node would give block ${height}`);
    }
    if (!this.isStopped) this.state = 'idle';
  }

  private fail(reason: string): void {
    this.stop();
    this.reader.failed(reason);
  }

  private get isStopped(): boolean {
    return this.state === 'stopped';
  }

  /** The served block, unless it has been passed. Blocks above it stay until others replace them. */
  private target(): Head | undefined {
    const served = this.isStopped ? undefined : this.feed.served();
    if (served && this.next === Infinity) this.beginAt(served);
    return this.passed.some(({ head }) => head.id === served?.id) ? undefined : served;
  }

  private beginAt(head: Head): void {
    const { height, parentId } = head;
    if (parentId !== undefined) this.pass({ head: { height: height - 1, id: parentId } });
    this.pass({ head });
  }

  private readAhead(target: Head): void {
    const last = Math.min(target.height, this.next + READ_AHEAD - 1);
    for (let height = this.next; height <= last; height++) void this.read(height);
  }

  private read(height: number): Promise<Block<Content> | undefined> {
    const read = this.reads.get(height) ?? this.fetch(height);
    this.reads.set(height, read);
    return read;
  }

  private async fetch(height: number): Promise<Block<Content> | undefined> {
    const reply = await askPool(this.feed, 'eth_getBlockByNumber', toQuantity(height), false);
    const head = toHead(valueOf(reply?.result));
    if (!reply?.result || head?.height !== height || this.isStopped) return undefined;
    const content = await this.reader.read(head, reply.result);
    return content === undefined ? undefined : { head, content };
  }

  /** Moves one block forward or back. False if the block must be read again. */
  private step(block: Block<Content>): boolean {
    const { height, id, parentId } = block.head;
    const served = this.feed.served();
    if (!served || height > served.height || (height === served.height && id !== served.id)) {
      this.reads.clear();
      return false;
    }
    const parent = this.passed.find(({ head }) => head.height === height - 1);
    if (!parent) this.fail(`A reorg goes back to block ${height} or further, which is too far`);
    else if (parent.head.id !== parentId) this.rewindTo(height - 1);
    else {
      if (height < this.next) this.rewindTo(height);
      this.pass(block);
      this.reader.added(block.content as Content);
    }
    return true;
  }

  private pass(block: Block<Content>): void {
    this.next = block.head.height + 1;
    if (this.passed.push(block) > this.depth + 1) this.passed.shift();
  }

  private rewindTo(height: number): void {
    this.next = height;
    // What was read ahead may be of the branch that lost.
    this.reads.clear();
    const kept = this.passed.filter(({ head }) => head.height < height).length;
    for (const { content } of this.passed.splice(kept).reverse()) {
      if (content !== undefined) this.reader.removed?.(content);
    }
  }
}
