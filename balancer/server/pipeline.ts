import type { Socket } from 'node:net';

/** With this many requests waiting, the connection is not read from. */
const MAX_WAITING = 32;

interface Waiter {
  /** Its connection has closed. Node.js tells only the response whose turn it is. */
  closed(): void;
}

/**
 * The requests that a client sent without waiting for replies. They take turns, so that writes
 * keep their order, and so that only one answer is ever held for a client that does not read.
 */
export class Pipeline {
  private static readonly all = new WeakMap<Socket, Pipeline>();
  private readonly waiting = new Set<Waiter>();

  private constructor(private readonly socket: Socket) {
    socket.once('close', () => {
      for (const waiter of this.waiting) waiter.closed();
    });
    // The HTTP parser resumes the socket after each request.
    socket.on('resume', () => {
      if (this.waiting.size >= MAX_WAITING) socket.pause();
    });
  }

  static of(socket: Socket): Pipeline {
    const pipeline = Pipeline.all.get(socket) ?? new Pipeline(socket);
    Pipeline.all.set(socket, pipeline);
    return pipeline;
  }

  add(waiter: Waiter): void {
    if (this.waiting.add(waiter).size === MAX_WAITING) this.socket.pause();
  }

  remove(waiter: Waiter): void {
    this.waiting.delete(waiter);
    if (this.waiting.size === MAX_WAITING - 1) this.socket.resume();
  }
}
