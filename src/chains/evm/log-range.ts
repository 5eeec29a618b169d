import type { Answer } from '../answer.js';
import type { PartCaller } from '../call.js';
import { codes, RpcError } from '../jsonrpc/envelope.js';
import { bytesOf, valueOf } from '../jsonrpc/json-text.js';
import { addressTo, errorAnswer, listPieces, replyOf, resultAnswer } from '../jsonrpc/reply.js';
import { withHeight, type BlockNeeds } from './block-needs.js';
import type { BlockRef } from './block-ref.js';
import { causeOf } from './errors.js';
import type { EvmCall, MakePart } from './evm-call.js';
import { toHead } from './prober.js';

/** The name of a node's cap on the blocks in one `eth_getLogs`. */
export const LOG_RANGE = 'logRange';

/** Both ends are included. */
interface Span {
  readonly from: number;
  readonly to: number;
}

/**
 * The sizes of parts. Parts start at multiples of their size, and each size divides the next, so
 * that ranges which overlap ask for the same parts and find them in the cache.
 */
const SIZES = Array.from({ length: 20 }, (_, step) => (step % 2 ? 5 : 1) * 10 ** (step >> 1));
const USUAL_SIZE = 5000;
/** Parts are made larger than usual, and nodes with low caps left out, to stay under this many. */
const USUAL_COUNT = 128;
const PARTS_PER_NODE = 2;
const MOST_AT_ONCE = 16;
/** How often in a row a part is split after an error that does not say that it was too large. */
const MAX_GUESSES = 12;
const MAY_SUIT_SMALLER = new Set(['unsupported', 'node-error', 'pruned', 'not-kept']);

const lengthOf = ({ from, to }: Span): number => to - from + 1;
const sizeUpTo = (blocks: number): number => SIZES.findLast((size) => size <= blocks) ?? 1;

/** `caps` has one entry for each node. */
export function partSize(blocks: number, caps: readonly number[]): number {
  const largest = caps.length > 0 ? Math.max(...caps) : Infinity;
  if (blocks <= Math.min(USUAL_SIZE, largest)) return Infinity;
  const least = SIZES.find((size) => size * USUAL_COUNT >= blocks) ?? Infinity;
  const wanted = Math.min(Math.max(USUAL_SIZE, least), ...caps.filter((cap) => cap >= least));
  return sizeUpTo(Math.min(wanted, largest));
}

function* cut({ from, to }: Span, size: number): Generator<Span> {
  for (let start = from; start <= to;) {
    const end = Math.min(to, start - (start % size) + size - 1);
    yield { from: start, to: end };
    start = end + 1;
  }
}

/** Answers one `eth_getLogs` from parts that run across the fleet: whole and in order, or not at all. */
export class LogRange {
  /** In block order. */
  private waiting: Span[] = [];
  private done: (Span & { readonly logs: Buffer })[] = [];
  private planned = 0;
  private guesses = 0;
  /** An answer that stands for the whole: an error, or that of the only part. */
  private outright: Answer | undefined;
  private whole: Span | undefined;

  constructor(
    private readonly call: EvmCall,
    private readonly needs: BlockNeeds,
    private readonly parts: PartCaller,
    private readonly makePart: MakePart,
    private readonly maxParts: number,
  ) {}

  async read(): Promise<Answer> {
    const { parts, call } = this;
    const ends = await Promise.all(this.needs.refs.map((ref) => this.heightOf(ref)));
    const [from = 0, to = 0] = ends;
    // A client that polls from the block after its last one has simply caught up.
    if (from > to && this.needs.refs[1] === 'latest') return this.join();
    const whole = (this.whole = { from, to });
    // A node says what is wrong with a range that is upside down or ends past the head.
    const size = whole.to > parts.height ? Infinity : partSize(lengthOf(whole), this.caps());
    this.plan(whole, size);
    await this.runParts();
    return this.outright ? addressTo(call.rpc, this.outright) : this.join();
  }

  private async heightOf(ref: BlockRef): Promise<number> {
    if (ref !== 'earliest') return typeof ref === 'number' ? ref : this.parts.height;
    const first = this.makePart('eth_getBlockByNumber', ['"earliest"', 'false']);
    return toHead(valueOf(replyOf((await this.parts.ask(first)).answer)?.result))?.height ?? 0;
  }

  private caps(): number[] {
    return this.parts.caps(LOG_RANGE);
  }

  private plan(span: Span, size: number): void {
    this.planned += Math.ceil(lengthOf(span) / size);
    if (this.planned > this.maxParts) {
      const message = `The nodes' caps would split this range into over ${this.maxParts} parts: ask for fewer blocks`;
      this.outright ??= errorAnswer(this.call.rpc, new RpcError(codes.limitExceeded, message));
      return;
    }
    const spans = size === Infinity ? [span] : cut(span, size);
    this.waiting = [...spans, ...this.waiting].sort((a, b) => a.from - b.from);
  }

  private async runParts(): Promise<void> {
    const width = Math.min(MOST_AT_ONCE, PARTS_PER_NODE * Math.max(1, this.caps().length));
    const running = new Set<Promise<void>>();
    while (!this.outright && (this.waiting.length > 0 || running.size > 0)) {
      for (const span of this.waiting.splice(0, width - running.size)) {
        const part = this.readPart(span).finally(() => running.delete(part));
        running.add(part);
      }
      await Promise.race(running);
    }
  }

  private async readPart(span: Span): Promise<void> {
    const { method, rpc } = this.call;
    const upTo = withHeight(method, this.needs.params, 1, span.to);
    const params = withHeight(method, upTo, 0, span.from);
    const { answer, outcome } = await this.parts.ask(this.makePart(rpc.method, params));
    const { result, error } = replyOf(answer) ?? {};
    if (span === this.whole && result !== undefined) {
      this.outright = answer;
    } else if (result?.startsWith('[')) {
      this.guesses = 0;
      this.done.push({ ...span, logs: bytesOf(result.slice(1, -1).trim()) });
    } else if (lengthOf(span) > 1 && this.isWorthSplitting(outcome, error)) {
      const largest = Math.max(...this.caps().filter((cap) => cap < lengthOf(span)), 0);
      this.plan(span, sizeUpTo(largest || lengthOf(span) - 1));
    } else {
      this.outright ??= answer;
    }
  }

  private isWorthSplitting(outcome: string, error: RpcError | undefined): boolean {
    if (outcome === 'answer-too-large') return true;
    const cause = error && causeOf(error);
    if (!MAY_SUIT_SMALLER.has(outcome) || cause === 'no-method') return false;
    return cause === 'too-much' || this.guesses++ < MAX_GUESSES;
  }

  private join(): Answer {
    const empty = resultAnswer(this.call.rpc, '[]');
    if (empty.body.length === 0) return empty;
    const lists = this.done.filter(({ logs }) => logs.length > 0).sort((a, b) => a.from - b.from);
    if (lists.length === 0) return empty;
    const at = empty.body.lastIndexOf('[]');
    const list = listPieces(lists.map(({ logs }) => logs));
    const body = Buffer.concat([empty.body.subarray(0, at), ...list, empty.body.subarray(at + 2)]);
    return { ...empty, body };
  }
}
