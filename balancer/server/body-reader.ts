import type { IncomingMessage } from 'node:http';
import { refusals, type Refusal } from '../../src/chains/refusal.js';

/** How many bodies of the largest size may be arriving at once. */
const LARGEST_BODIES_AT_ONCE = 32;
const LEAST_TOTAL_BYTES = 64 * 2 ** 20;

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || (headers['content-length'] ?? '0') !== '0';
}

/** Reads request bodies whole, since they are classified and may be sent to a second node. */
export class BodyReader {
  private arriving = 0;

  /** `done` is not called if the client leaves first. */
  read(request: IncomingMessage, limit: number, done: (body: Buffer | Refusal) => void): void {
    if (Number(request.headers['content-length']) > limit) return done(refusals.bodyTooLarge);
    const chunks: Buffer[] = [];
    let size = 0;
    const release = (): void => {
      this.arriving -= size;
      request.off('data', onData).off('end', onEnd).off('close', release);
    };
    const onData = (chunk: Buffer): void => {
      chunks.push(chunk);
      size += chunk.length;
      this.arriving += chunk.length;
      const isCrowded = this.arriving > Math.max(LEAST_TOTAL_BYTES, limit * LARGEST_BODIES_AT_ONCE);
      if (size <= limit && !isCrowded) return;
      release();
      done(size > limit ? refusals.bodyTooLarge : refusals.overloaded);
    };
    const onEnd = (): void => {
      release();
      done(chunks.length === 1 ? (chunks[0] as Buffer) : Buffer.concat(chunks));
    };
    request.on('data', onData).on('end', onEnd).on('close', release);
  }
}
