import { Readable } from 'node:stream';
import { headerOf, type Answer } from '../../src/chains/answer.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { Clock, Timer } from '../../src/clock.js';
import type { Replica } from '../consensus/replica.js';
import type { Pacer } from '../pacer.js';
import { removeHeader } from '../upstream/answer-headers.js';
import type { AnswerSink, Transfer } from '../upstream/transfer.js';
import { TIMED_OUT } from '../upstream/transport-errors.js';
import type { Outgoing } from '../upstream/transport.js';
import { concatInTurns, COPIED_PER_TURN } from './concat-in-turns.js';
import type { Reservation } from './incoming.js';

/** Hears once how a download ended, unless it is closed first. */
export interface DownloadListener {
  /** With a stream, `answer` holds only the first bytes. */
  answered(answer: Answer, stream?: Readable): void;
  failed(error: Error, wasSent: boolean): void;
  /** The answer can be neither held nor streamed. */
  overflowed(refusal: Refusal): void;
  /** Called now and then while it takes longer than it should, and when its node is lost. */
  overdue(nodeIsLost: boolean): void;
}

export interface DownloadLimits {
  readonly memory: Reservation;
  readonly pacer: Pacer;
  /** Whose turn at the pacer it takes. */
  readonly client: string;
  /** A larger answer is streamed if it may be, and else overflows. */
  readonly maxHeld: number;
  readonly mayStream: boolean;
  readonly overdueAfter: number;
  /** For the answer, or for a stall in a streamed one. */
  readonly timeout: number;
}

const NO_BODY = Buffer.alloc(0);
/** An answer that must be whole, such as part of a batch, may be this large. */
export const MAX_HELD_BYTES = 64 * 2 ** 20;
const STREAM_BUFFER_BYTES = 256 * 2 ** 10;
const UNPACED_BYTES = 128 * 2 ** 10;
const CUT_OFF = Object.assign(new Error('cut off'), { code: 'a JSON text that does not close' });
const CLOSERS = new Map([
  ['{', '}'],
  ['[', ']'],
]);

/** Takes one answer from a node: whole, or as a stream at its reader's pace. */
export class Download implements AnswerSink {
  private state: 'holding' | 'streaming' | 'closed' = 'holding';
  private transfer: Transfer | undefined;
  private isHead = false;
  private status = 0;
  private headers: string[] = [];
  private chunks: Buffer[] = [];
  private size = 0;
  private timer: Timer | undefined;
  private startedAt = 0;
  private progressAt = 0;
  private stream: Readable | undefined;
  private isPaused = false;
  /** How a streamed JSON text must end. */
  private closer: string | undefined;

  constructor(
    private readonly clock: Clock,
    private readonly replica: Replica,
    private readonly limits: DownloadLimits,
    private readonly listener: DownloadListener,
  ) {}

  get wasSent(): boolean {
    return this.transfer?.wasSent === true;
  }

  start(outgoing: Outgoing): void {
    this.isHead = outgoing.method === 'HEAD';
    this.startedAt = this.progressAt = this.clock.now();
    this.watch(this.limits.overdueAfter);
    this.transfer = this.replica.node.link.send(outgoing, this);
  }

  /** Ends it, whatever its state, and tells nobody. */
  close(): void {
    if (this.state === 'streaming') this.replica.node.load.sessions--;
    this.state = 'closed';
    this.chunks = [];
    this.stopWatching();
    this.transfer?.abort();
  }

  nodeLost(): void {
    if (this.state === 'holding') this.listener.overdue(true);
  }

  onHead(status: number, headers: string[]): void {
    this.status = status;
    this.headers = headers;
  }

  onData(chunk: Buffer): boolean {
    if (this.stream) return this.pass(this.stream, chunk);
    const { memory, maxHeld, mayStream } = this.limits;
    this.chunks.push(chunk);
    const isWithinLimit = this.size + chunk.length <= maxHeld;
    if (isWithinLimit && memory.grow(chunk.length)) {
      this.size += chunk.length;
      return this.size <= UNPACED_BYTES || this.keepsPace(chunk);
    }
    if (mayStream) this.startStream();
    else {
      this.drop();
      this.listener.overflowed(isWithinLimit ? refusals.overBudget : refusals.answerTooLarge);
    }
    return false;
  }

  onEnd(): void {
    const { chunks, stream } = this;
    if (!stream && this.size > COPIED_PER_TURN) {
      this.stopWatching();
      void concatInTurns(chunks).then((body) => this.state === 'closed' || this.deliver(body));
      return;
    }
    const body = chunks.length > 1 ? Buffer.concat(chunks) : (chunks[0] ?? NO_BODY);
    if (stream) this.endStream(stream, body);
    else this.deliver(body);
  }

  onError(error: Error): void {
    if (this.state === 'closed') return;
    this.drop();
    if (this.stream) this.stream.destroy(error);
    else this.listener.failed(error, this.wasSent);
  }

  private deliver(body: Buffer): void {
    const { status, headers } = this;
    this.close();
    if (!this.isHead) removeHeader(headers, 'content-length');
    this.listener.answered({ status, headers, body });
  }

  private endStream(stream: Readable, body: Buffer): void {
    const { closer } = this;
    this.close();
    const last = body.subarray(-64).toString('latin1').trimEnd().at(-1);
    // Ending it cleanly would pass a part off as the whole.
    if (closer !== undefined && last !== undefined && last !== closer) stream.destroy(CUT_OFF);
    else {
      stream.push(body);
      stream.push(null);
    }
  }

  private stopWatching(): void {
    this.timer?.cancel();
    this.replica.node.onLost.delete(this);
  }

  private drop(): void {
    if (!this.stream) this.limits.memory.shrink(this.size);
    this.close();
  }

  private startStream(): void {
    const { status, headers, chunks, replica } = this;
    const start = { status, headers, body: Buffer.concat(chunks) };
    const stream = new Readable({
      highWaterMark: STREAM_BUFFER_BYTES,
      read: () => {
        if (!this.isPaused) return;
        this.isPaused = false;
        this.progressAt = this.clock.now();
        this.transfer?.resume();
      },
      destroy: (error, done) => {
        this.close();
        done(error);
      },
    });
    const isJson = headerOf(start, 'content-type')?.includes('json');
    const opener = start.body.subarray(0, 64).toString('latin1').trimStart().charAt(0);
    this.closer = isJson ? CLOSERS.get(opener) : undefined;
    this.chunks = [start.body];
    this.state = 'streaming';
    this.isPaused = true;
    // It may break before it has a reader, who then finds it destroyed.
    this.stream = stream.on('error', () => undefined);
    replica.node.load.sessions++;
    // The parser cannot be resumed from inside its own callback.
    queueMicrotask(() => this.listener.answered(start, stream));
  }

  /** The newest chunk is held back, so that a client never has all of an answer that ends badly. */
  private pass(stream: Readable, chunk: Buffer): boolean {
    const [before] = this.chunks;
    this.chunks[0] = chunk;
    this.progressAt = this.clock.now();
    this.isPaused = !stream.push(before);
    return !this.isPaused && this.keepsPace(chunk);
  }

  private keepsPace({ length }: Buffer): boolean {
    const { pacer, client } = this.limits;
    const resume = (): void => {
      if (this.state !== 'closed' && !this.isPaused) this.transfer?.resume();
    };
    return pacer.mayGoOn({ client, startedAt: this.startedAt, resume }, length);
  }

  /** Most downloads end before the first check, and never cost more than this one timer. */
  private watch(delay: number): void {
    const { timeout } = this.limits;
    this.timer = this.clock.after(Math.min(delay, timeout), () => {
      const { clock, replica } = this;
      // A slow reader is the server's to cut off.
      const left = this.isPaused ? timeout : this.progressAt + timeout - clock.now();
      if (left <= 1) return this.onError(TIMED_OUT);
      replica.node.onLost.add(this);
      this.watch(Math.ceil(Math.min(2 * delay, left)));
      if (this.state === 'holding') this.listener.overdue(replica.absence !== undefined);
    });
  }
}
