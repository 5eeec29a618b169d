import { Transform, type Readable } from 'node:stream';

/** About half a millisecond of copying. */
const BYTES_PER_TURN = 256 * 2 ** 10;
/** What one read from a socket brings. */
const CHUNK_BYTES = 64 * 2 ** 10;

/**
 * Keeps large transfers from holding up small requests. Node.js reads up to 2 MB from each ready
 * socket in one turn of the event loop, so a hundred uploads would make a turn last half a second.
 * Here all of them together get a few chunks a turn, and their clients take turns at that.
 */
export class Pacer {
  private spent = 0;
  private isScheduled = false;
  /** By client, in the order of their turns. */
  private readonly waiting = new Map<string, (() => void)[]>();

  /** Call from the `data` listener. It pauses `source` if this turn's bytes are used up. */
  afterChunk(client: string, source: Readable, chunk: Buffer): void {
    if (this.spend(chunk.length)) return;
    source.pause();
    this.enqueue(client, () => source.resume());
  }

  /** Passes a stream on at this pace. */
  throttle(client: string): Transform {
    return new Transform({
      transform: (chunk: Buffer, _, done) => {
        if (this.spend(chunk.length)) done(null, chunk);
        else this.enqueue(client, () => done(null, chunk));
      },
    });
  }

  private spend(bytes: number): boolean {
    this.spent += bytes;
    this.schedule();
    return this.spent <= BYTES_PER_TURN && this.waiting.size === 0;
  }

  private enqueue(client: string, resume: () => void): void {
    const queue = this.waiting.get(client);
    if (queue) queue.push(resume);
    else this.waiting.set(client, [resume]);
  }

  private schedule(): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    setImmediate(() => this.nextTurn());
  }

  private nextTurn(): void {
    this.isScheduled = false;
    this.spent = 0;
    let granted = 0;
    // A client that goes to the back is met again, since a map's iteration sees additions.
    for (const [client, queue] of this.waiting) {
      if (granted >= BYTES_PER_TURN) return this.schedule();
      granted += CHUNK_BYTES;
      const resume = queue.shift();
      this.waiting.delete(client);
      if (queue.length > 0) this.waiting.set(client, queue);
      resume?.();
    }
  }
}
