import { setImmediate as nextTurn } from 'node:timers/promises';

/** About half a millisecond of copying. Less than this is joined on the spot. */
export const COPIED_PER_TURN = 2 ** 20;

let last: Promise<unknown> = Promise.resolve();

/**
 * Like `Buffer.concat`, but other requests are served meanwhile. One runs at a time, or several
 * would end in one turn of the event loop, and their callers would all parse them in it.
 */
export function concatInTurns(pieces: readonly Buffer[]): Promise<Buffer> {
  const whole = last.then(() => copy(pieces));
  // This must not keep the buffer alive.
  last = whole.then(() => nextTurn());
  return whole;
}

async function copy(pieces: readonly Buffer[]): Promise<Buffer> {
  const whole = Buffer.allocUnsafe(pieces.reduce((sum, { length }) => sum + length, 0));
  let size = 0;
  let pausedAt = 0;
  for (const piece of pieces) {
    for (let from = 0; from < piece.length; from += COPIED_PER_TURN) {
      size += piece.copy(whole, size, from, from + COPIED_PER_TURN);
      if (size - pausedAt < COPIED_PER_TURN) continue;
      pausedAt = size;
      await nextTurn();
    }
  }
  return whole;
}
