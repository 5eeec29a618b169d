import { util, type Dispatcher } from 'undici';
import type { Answer } from '../../src/chains/answer.js';
import type { Clock } from '../../src/clock.js';
import { TIMED_OUT } from './transport-errors.js';

/** A tip block of a busy chain is far smaller. */
const MAX_BYTES = 16 * 2 ** 20;
const TOO_LARGE = Object.assign(new Error('too large'), { code: 'an endless answer' });

/** Sends a probe. Streams and abort signals would triple its cost, and a large fleet sends many. */
export function probeRequest(
  connections: Dispatcher,
  options: Dispatcher.DispatchOptions,
  clock: Clock,
  timeout: number,
): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const head = { status: 0, headers: [] as string[] };
    const chunks: Buffer[] = [];
    let size = 0;
    let abort: ((error: Error) => void) | undefined;
    let isLate = false;
    const deadline = clock.after(timeout, () => {
      isLate = true;
      reject(TIMED_OUT);
      abort?.(TIMED_OUT);
    });
    const handler: RawHandler = {
      onConnect(stop) {
        abort = stop;
        if (isLate) stop(TIMED_OUT);
      },
      onHeaders(status, raw) {
        head.status = status;
        head.headers = raw.map((part, index) =>
          index % 2 === 0 ? util.headerNameToString(part) : part.toString('latin1'),
        );
        return true;
      },
      onData(chunk) {
        chunks.push(chunk);
        size += chunk.length;
        if (size > MAX_BYTES) abort?.(TOO_LARGE);
        return true;
      },
      onComplete() {
        deadline.cancel();
        resolve({ ...head, body: Buffer.concat(chunks) });
      },
      onError(error) {
        deadline.cancel();
        reject(error);
      },
    };
    connections.dispatch(options, handler);
  });
}

/** The callbacks that undici 7 calls natively. Its newer ones are a wrapper around these. */
export interface RawHandler {
  onConnect(abort: (error: Error) => void): void;
  onHeaders(status: number, raw: Buffer[], resume: () => void): boolean;
  onData(chunk: Buffer): boolean;
  onComplete(): void;
  onError(error: Error): void;
}
