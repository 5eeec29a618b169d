import type { Socket } from 'node:net';
import { createGunzip, type Gunzip } from 'node:zlib';
import { headerOf } from '../../src/chains/answer.js';
import { answerHeaders, removeHeader } from './answer-headers.js';
import { CANCELLED } from './transport-errors.js';

/** Takes one answer as it arrives. It ends with `onEnd` or `onError`, unless it is aborted. */
export interface AnswerSink {
  onHead(status: number, headers: string[]): void;
  /** False pauses the answer until `resume` is called. */
  onData(chunk: Buffer): boolean;
  onEnd(): void;
  onError(error: Error): void;
}

/** The callbacks that undici 7 calls natively. Its newer ones are a wrapper around these. */
export interface RawHandler {
  onConnect(abort: (error: Error) => void): void;
  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean;
  onData(chunk: Buffer): boolean;
  onComplete(): void;
  onError(error: Error): void;
}

/** One request on the wire. Its sink gets the final answer alone, and never a compressed one. */
export class Transfer implements RawHandler {
  /** False as long as no byte can have reached the node. */
  wasSent = false;
  private status = 0;
  private isOver = false;
  private abortRequest: ((error: Error) => void) | undefined;
  private resumeSocket: (() => void) | undefined;
  private gunzip: Gunzip | undefined;

  constructor(
    private readonly sink: AnswerSink,
    private readonly isHead: boolean,
  ) {}

  resume(): void {
    // By then the socket may be carrying another answer.
    if (this.isOver) return;
    if (this.gunzip) this.gunzip.resume();
    else this.resumeSocket?.();
  }

  /** The sink hears nothing more. */
  abort(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.gunzip?.destroy();
    this.abortRequest?.(CANCELLED);
  }

  onConnect(abort: (error: Error) => void): void {
    this.abortRequest = abort;
    if (this.isOver) abort(CANCELLED);
    else this.wasSent = true;
  }

  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean {
    if (status < 200) return true;
    const headers = answerHeaders(raw);
    this.status = status;
    this.resumeSocket = resume;
    const hasBody = !this.isHead && status !== 204 && status !== 304;
    if (hasBody && headerOf({ headers }, 'content-encoding') === 'gzip') this.inflate(headers);
    this.sink.onHead(status, headers);
    return true;
  }

  onData(chunk: Buffer): boolean {
    if (this.isOver) return false;
    return this.gunzip ? this.gunzip.write(chunk) : this.sink.onData(chunk);
  }

  onComplete(): void {
    if (this.gunzip) this.gunzip.end();
    else this.end();
  }

  onError(error: Error): void {
    // A 304 may state the length of the body that it leaves out, which undici takes for a cut.
    if (this.status === 304) return this.end();
    if (this.isOver) return;
    this.abort();
    this.sink.onError(error);
  }

  private end(): void {
    if (this.isOver) return;
    this.isOver = true;
    this.sink.onEnd();
  }

  private inflate(headers: string[]): void {
    removeHeader(headers, 'content-encoding');
    removeHeader(headers, 'content-length');
    const gunzip = (this.gunzip = createGunzip({ chunkSize: 64 * 1024 }));
    gunzip
      .on('data', (chunk: Buffer) => this.isOver || this.sink.onData(chunk) || gunzip.pause())
      .on('drain', () => this.resumeSocket?.())
      .on('end', () => this.end())
      .on('error', (error) => this.onError(error));
  }
}

const CONTINUE = Buffer.from('HTTP/1.1 100');

/**
 * RFC 9110 has a client skip any 1xx answer, but undici drops the connection at a 100 that it did
 * not ask for. So the first bytes after each request are changed to a 102, which it skips.
 */
export function tolerateContinue(socket: Socket): void {
  const read = socket.read.bind(socket);
  let written = 0;
  socket.read = (size) => {
    const chunk = read(size) as Buffer | null;
    if (chunk === null) return null;
    const before = written;
    written = socket.bytesWritten;
    const isInterim = written !== before && chunk[9] === CONTINUE[9];
    if (isInterim && CONTINUE.equals(chunk.subarray(0, CONTINUE.length))) chunk.write('102', 9);
    return chunk;
  };
}
