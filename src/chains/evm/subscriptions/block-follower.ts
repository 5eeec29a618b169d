import type { Clock, Timer } from '../../../clock.js';
import type { ChainFeed, Head } from '../../adapter.js';
import { toQuantity } from '../block-ref.js';
import { OwnPost } from '../evm-call.js';
import { bytesOf, valueOf } from '../json-text.js';
import { toHead } from '../prober.js';
import { replyOf } from '../rpc-answer.js';
import { requestText } from '../rpc-request.js';

/** What to make of each block of the served branch. */
export interface BlockReader<Content> {
  /** `block` is its JSON text. Undefined means that it must be tried again. */
  read(head: Head, block: string): Promise<Content | undefined> | Content;
  added(content: Content): void;
  /** Called for each block that a reorg drops, newest first. */
  removed?(content: Content): void;
}

const RETRY_MS = 250;

/** The JSON text of a result, from whichever node can give it. */
export async function askPool(
  feed: ChainFeed,
  method: string,
  params: unknown[],
): Promise<string | undefined> {
  const request = new OwnPost(bytesOf(requestText('1', method, JSON.stringify(params))));
  return replyOf(await feed.ask(request))?.result;
}

/**
 * Walks the served branch block by block. It leans on no one node's stream, so a node that dies or
 * falls silent can cause neither a gap nor a duplicate.
 */
export class BlockFollower<Content> {
  /** The latest blocks passed, oldest first. The one that it began at has no content. */
  private readonly passed: { readonly head: Head; readonly content?: Content }[] = [];
  private next = Infinity;
  private isWalking = false;
  private isStopped = false;
  private retry: Timer | undefined;
  private readonly stopListening: () => void;

  constructor(
    private readonly feed: ChainFeed,
    private readonly clock: Clock,
    private readonly depth: number,
    private readonly reader: BlockReader<Content>,
  ) {
    this.stopListening = feed.onServed(() => void this.walk());
    void this.walk();
  }

  stop(): void {
    this.isStopped = true;
    this.retry?.cancel();
    this.stopListening();
  }

  private async walk(): Promise<void> {
    if (this.isWalking) return;
    this.isWalking = true;
    this.retry?.cancel();
    for (let target = this.target(); target; target = this.target()) {
      if ((await this.step(target)) || this.isStopped) continue;
      this.retry = this.clock.after(RETRY_MS, () => void this.walk());
      break;
    }
    this.isWalking = false;
  }

  /** The served block, unless it has been passed. Blocks above it stay until others replace them. */
  private target(): Head | undefined {
    const served = this.isStopped ? undefined : this.feed.served();
    if (served && this.next === Infinity) this.pass(served);
    return this.passed.some(({ head }) => head.id === served?.id) ? undefined : served;
  }

  /** Moves one block forward or back. Returns whether it could. */
  private async step(target: Head): Promise<boolean> {
    const height = Math.min(this.next, target.height);
    const block = await askPool(this.feed, 'eth_getBlockByNumber', [toQuantity(height), false]);
    const head = toHead(valueOf(block ?? ''));
    if (!block || head?.height !== height) return false;
    if (height === target.height && head.id !== target.id) return false;

    const parent = this.passed.find((passed) => passed.head.height === height - 1);
    if (parent && parent.head.id !== head.parentId) {
      this.rewindTo(height - 1);
      return true;
    }
    const content = await this.reader.read(head, block);
    if (content === undefined || this.isStopped) return false;
    this.rewindTo(height);
    this.pass(head, content);
    this.reader.added(content);
    return true;
  }

  private pass(head: Head, content?: Content): void {
    this.next = head.height + 1;
    if (this.passed.push({ head, content }) > this.depth + 1) this.passed.shift();
  }

  private rewindTo(height: number): void {
    this.next = height;
    const kept = this.passed.filter(({ head }) => head.height < height).length;
    for (const { content } of this.passed.splice(kept).reverse()) {
      if (content !== undefined) this.reader.removed?.(content);
    }
  }
}
