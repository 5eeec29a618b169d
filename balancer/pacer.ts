import type { Clock } from '../src/clock.js';

/** About half a millisecond of copying. */
const BYTES_PER_TURN = 256 * 2 ** 10;
/** With no other client active, only the transfers' own client has requests to hold up. */
const BYTES_PER_TURN_ALONE = 4 * 2 ** 20;
/** What one read from a socket brings. */
const CHUNK_BYTES = 64 * 2 ** 10;

/**
 * While other clients are active, turns are this far apart, for about 80 MB a second. At full speed,
 * the garbage of large transfers keeps the collector stopping everyone.
 */
const GIVE_WAY_MS = 3;
const ACTIVE_FOR_MS = 1000;

export interface PacedTransfer {
  readonly client: string;
  /** Monotonic. */
  readonly startedAt: number;
  resume(): void;
}

/**
 * Keeps large transfers from holding up small requests. Node.js reads up to 2 MB from each ready
 * socket in one turn of the event loop, so a hundred uploads would make a turn last half a second.
 * Here all of them together get a few chunks a turn, and their clients take turns at that.
 * A client's oldest transfers go first: side by side, all would fill its share and none finish.
 */
export class Pacer {
  private spent = 0;
  private allowance = BYTES_PER_TURN;
  private isScheduled = false;
  /** By client, in the order of their turns. */
  private readonly waiting = new Map<string, PacedTransfer[]>();
  /** The last client to make a request, and the last other one. */
  private latest = { client: '', at: -Infinity };
  private previous = { client: '', at: -Infinity };

  constructor(private readonly clock: Pick<Clock, 'now'>) {}

  noteRequest(client: string, at: number): void {
    if (client !== this.latest.client) {
      [this.latest, this.previous] = [this.previous, this.latest];
      this.latest.client = client;
    }
    this.latest.at = at;
  }

  /** Counts a chunk. If that gives false, pause the transfer until it is resumed. */
  mayGoOn(transfer: PacedTransfer, bytes: number): boolean {
    this.spent += bytes;
    this.schedule(transfer.client);
    if (this.spent <= this.allowance && this.waiting.size === 0) return true;
    const queue = this.waiting.get(transfer.client) ?? [];
    const place = queue.findIndex(({ startedAt }) => startedAt > transfer.startedAt);
    queue.splice(place < 0 ? queue.length : place, 0, transfer);
    this.waiting.set(transfer.client, queue);
    return false;
  }

  /** Whether any client but this one has made a request lately. */
  hasOthersBeside(client: string): boolean {
    const other = client === this.latest.client ? this.previous : this.latest;
    return this.clock.now() - other.at < ACTIVE_FOR_MS;
  }

  /** How many of a client's transfers are waiting for their turn. */
  backlogOf(client: string): number {
    return this.waiting.get(client)?.length ?? 0;
  }

  private schedule(client: string): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    const givesWay = this.hasOthersBeside(client);
    this.allowance = givesWay ? BYTES_PER_TURN : BYTES_PER_TURN_ALONE;
    if (givesWay) setTimeout(() => this.nextTurn(), GIVE_WAY_MS);
    else setImmediate(() => this.nextTurn());
  }

  private nextTurn(): void {
    this.isScheduled = false;
    this.spent = 0;
    let granted = 0;
    // A client that goes to the back is met again, since a map's iteration sees additions.
    for (const [client, queue] of this.waiting) {
      if (granted >= BYTES_PER_TURN) return this.schedule(client);
      granted += CHUNK_BYTES;
      const oldest = queue.shift();
      this.waiting.delete(client);
      if (queue.length > 0) this.waiting.set(client, queue);
      oldest?.resume();
    }
  }
}
