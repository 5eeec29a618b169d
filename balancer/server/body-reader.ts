import type { IncomingMessage } from 'node:http';
import type { Readable } from 'node:stream';
import { createUnzip, type Unzip } from 'node:zlib';
import { JsonLimits } from '../../src/chains/json-limits.js';
import { refusals, type Refusal } from '../../src/chains/refusal.js';
import type { ServerContext } from './context.js';
import type { MemoryReservation } from './memory-budget.js';
import { serverRefusals } from './refusals.js';

/** A body up to this size is too small to stall much memory or to be costly to parse. */
export const SMALL_BODY_BYTES = 16 * 2 ** 10;
/** A body is held as it came, as the adapter's text, and as it is sent on. */
export const BODY_COPIES = 3;
const UNZIP_BYTES = 128 * 2 ** 10;
const NO_BYTES = Buffer.alloc(0);

/** An upload past its client's share is left unread for a while, and then refused. */
const WAIT_FOR_ROOM_MS = 1000;
const RETRY_MS = 25;
/** Each waiting upload fills a socket's buffer, which the budget does not count. */
const MAX_WAITING = 256;
let waiting = 0;

/** Every chunk costs a callback, so after this many tiny ones other clients get a turn. */
const TINY_CHUNKS_IN_A_ROW = 2048;
const TINY_CHUNK_BYTES = 64;
const REST_MS = 10;
/** Each chunk is also a buffer to collect, and a full collection stops every client. */
const REST_BESIDE_OTHERS_MS = 100;
/** Such bodies rest in turn, so that many cost no more than one. */
let resting = 0;

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

/** A `data` listener that holds its stream to the pacer's pace. */
function pacing(
  { pacer, clock }: ServerContext,
  stream: Readable,
  client: string,
): (chunk: Buffer) => void {
  const transfer = { client, startedAt: clock.now(), resume: () => stream.resume() };
  return ({ length }) => {
    if (length > TINY_CHUNK_BYTES && !pacer.mayGoOn(transfer, length)) stream.pause();
  };
}

/** Throws away the rest of a body, so that a client that is still sending gets to read its refusal. */
export function discardBody(
  context: ServerContext,
  request: IncomingMessage,
  client: string,
): void {
  // Without the read, Node.js would discard it itself, at full speed.
  request
    .on('data', pacing(context, request, client))
    .resume()
    .read(0);
}

/** Reads a body whole, since it is classified and may be sent to a second node. */
export class BodyReader {
  /** Chunks are copied into one buffer, because each is an object many times a byte's size. */
  private buffer: Buffer = NO_BYTES;
  private size = 0;
  private tinyChunks = 0;
  private rests = 0;
  private json: JsonLimits | undefined;
  private unzip: Unzip | undefined;
  private isOver = false;

  constructor(
    private readonly context: ServerContext,
    private readonly request: IncomingMessage,
    private readonly client: string,
    private readonly memory: MemoryReservation,
    private readonly done: (body: Buffer | Refusal) => void,
  ) {}

  start(): void {
    const { request } = this;
    const { limits } = this.context.admission;
    const length = Number(request.headers['content-length']);
    const encoding = request.headers['content-encoding']?.toLowerCase() ?? 'identity';
    if (length > limits.body) return this.finish(refusals.bodyTooLarge);
    if (encoding === 'identity' && length <= SMALL_BODY_BYTES) return this.readSmall(length);

    this.json = new JsonLimits();
    request.once('timeout', () => this.finish(serverRefusals.stalled));
    if (/^(x-)?gzip$|^deflate$/.test(encoding)) this.inflate();
    else if (encoding !== 'identity') this.finish(serverRefusals.unknownEncoding);
    else if (Number.isNaN(length)) this.read();
    else this.readWhenRoom(length, waiting < MAX_WAITING ? WAIT_FOR_ROOM_MS : 0);
  }

  /** Whether the reader is waiting for the client, and might do so for long. */
  get canStall(): boolean {
    return !this.isOver && this.json !== undefined;
  }

  stop(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.buffer = NO_BYTES;
    this.request.unpipe().removeAllListeners('data');
    this.unzip?.destroy();
  }

  /** Nearly every small body comes in one chunk, which is used as it is. */
  private readSmall(length: number): void {
    if (!this.memory.grow(BODY_COPIES * length)) return this.finish(refusals.overBudget);
    this.request.on('data', (chunk: Buffer) => {
      if (this.isOver) return;
      if (chunk.length === length) return this.finish(chunk);
      if (this.size === 0) this.buffer = Buffer.allocUnsafe(length);
      this.size += chunk.copy(this.buffer, this.size);
      if (this.size === length) this.finish(this.buffer);
    });
  }

  /** Room for all of it is taken at once, so that half-read uploads never wait for each other. */
  private readWhenRoom(length: number, msLeft: number): void {
    if (this.makeRoom(length)) return this.read();
    if (msLeft <= 0) return this.finish(refusals.overBudget);
    waiting++;
    this.context.clock.after(RETRY_MS, () => {
      waiting--;
      if (!this.isOver) this.readWhenRoom(length, msLeft - RETRY_MS);
    });
  }

  private read(): void {
    this.request
      .on('data', pacing(this.context, this.request, this.client))
      .on('data', (chunk: Buffer) => {
        this.append(chunk);
        this.slowDown(chunk);
      })
      .on('end', () => this.finish(this.buffer.subarray(0, this.size)));
  }

  private inflate(): void {
    if (!this.memory.grow(UNZIP_BYTES)) return this.finish(refusals.overBudget);
    let received = 0;
    const unzip = (this.unzip = createUnzip({ chunkSize: UNZIP_BYTES / 2 }));
    unzip
      .on('data', pacing(this.context, unzip, this.client))
      .on('data', (chunk: Buffer) => this.append(chunk))
      .on('error', () => this.finish(serverRefusals.badGzip))
      .on('end', () => {
        this.memory.shrink(UNZIP_BYTES);
        this.finish(this.buffer.subarray(0, this.size));
      });
    this.request.pipe(unzip);
    this.request.on('data', (chunk: Buffer) => {
      received += chunk.length;
      if (received > this.context.admission.limits.body) this.finish(refusals.bodyTooLarge);
    });
  }

  private append(chunk: Buffer): void {
    if (this.isOver) return;
    const size = this.size + chunk.length;
    const limit = this.context.admission.limits.body;
    const refusal = size > limit ? refusals.bodyTooLarge : this.json?.check(chunk);
    if (refusal) return this.finish(refusal);
    if (size > this.buffer.length && !this.makeRoom(Math.min(limit, 2 * size))) {
      return this.finish(refusals.overBudget);
    }
    this.size += chunk.copy(this.buffer, this.size);
  }

  private makeRoom(capacity: number): boolean {
    if (!this.memory.grow(BODY_COPIES * (capacity - this.buffer.length))) return false;
    const larger = Buffer.allocUnsafe(capacity);
    this.buffer.copy(larger, 0, 0, this.size);
    this.buffer = larger;
    return true;
  }

  private slowDown(chunk: Buffer): void {
    if (this.isOver || chunk.length > TINY_CHUNK_BYTES) return;
    if (++this.tinyChunks % TINY_CHUNKS_IN_A_ROW !== 0) return;
    this.request.pause();
    // One read from the socket may earn several rests, and all of them are served.
    this.rests++;
    const { clock, pacer } = this.context;
    const ms = pacer.hasOthersBeside(this.client) ? REST_BESIDE_OTHERS_MS : REST_MS;
    clock.after(ms * ++resting, () => {
      resting--;
      if (--this.rests === 0 && !this.isOver) this.request.resume();
    });
  }

  private finish(result: Buffer | Refusal): void {
    if (this.isOver) return;
    if (Buffer.isBuffer(result) && !this.unzip) this.isOver = true;
    else this.stop();
    this.done(result);
  }
}
