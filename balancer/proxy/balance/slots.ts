// Shares the nodes' slots among clients. Those who wait are served by priority, and then whoever
// holds fewest goes first, so a client that floods the pool queues behind itself alone.
import { LRUCache } from 'lru-cache';
import type { Clock, Timer } from '../../../src/clock.js';
import type { ClientIdentity } from '../incoming.js';

export interface Waiter {
  /** Tries to take a slot. True if it has stopped waiting. */
  offer(): boolean;
}

/** One client's part of the pool. */
export class ClientShare {
  priority = 0;
  /** Its requests in flight. */
  held = 0;
  /** A moving average of how long they take. Undefined until one has finished. */
  meanMs: number | undefined;
  readonly waiters = new Set<Waiter>();

  constructor(readonly key: string) {}
}

export interface ClientSlots {
  /** Its name, or else its address. */
  readonly client: string;
  readonly priority: number;
  readonly inFlight: number;
  readonly waiting: number;
}

const MAX_CLIENTS = 20_000;
/** How many waiters are offered a slot that they cannot use, before it is left for newcomers. */
const MAX_OFFERS = 32;
const MAX_OFFERS_TO_A_CLIENT = 8;
/** Room also comes with time alone, as a node catches up or its budget refills. */
const OFFER_EVERY_MS = 25;
/** A client is heavy when its requests are this slow, and would keep every core busy this long. */
const SLOW_MS = 100;
const BACKLOG_MS = 500;
const LIGHT_CLIENT_LASTS_MS = 10_000;

export class Slots {
  /** Requests in flight, over all clients. */
  held = 0;
  private waiting = 0;
  private readonly shares = new LRUCache<string, ClientShare>({ max: MAX_CLIENTS });
  private readonly queued = new Set<ClientShare>();
  private largest: ClientShare | undefined;
  /** The last two clients to finish a quick request. */
  private light: { share: ClientShare; at: number }[] = [];
  private ticker: Timer | undefined;
  private isOffering = false;

  constructor(private readonly clock: Clock) {}

  shareOf({ key, config }: ClientIdentity): ClientShare {
    let share = this.shares.get(key);
    if (!share) this.shares.set(key, (share = new ClientShare(key)));
    share.priority = config?.priority ?? 0;
    return share;
  }

  take(share: ClientShare): void {
    this.held++;
    if (++share.held > (this.largest?.held ?? 0)) this.largest = share;
  }

  free(share: ClientShare, elapsed: number, now: number): void {
    this.held--;
    share.held--;
    share.meanMs = elapsed + 0.8 * ((share.meanMs ?? elapsed) - elapsed);
    if (share.meanMs < SLOW_MS && share.key !== '') this.noteLight(share, now);
    if (this.waiting > 0) this.offer();
  }

  /** Whether another client holds most of the slots, while this one holds few. */
  isCrowdedOut(share: ClientShare): boolean {
    const most = this.largest?.held ?? 0;
    return 2 * most > this.held && 4 * share.held < most;
  }

  /** Whether the client's requests would hold up those of a light client that is active. */
  isHeavy(share: ClientShare, cores: () => number, now: number): boolean {
    const { held, meanMs } = share;
    if (held === 0 || (meanMs ?? Infinity) < SLOW_MS) return false;
    if (!this.light.some((it) => it.share !== share && now - it.at < LIGHT_CLIENT_LASTS_MS)) {
      return false;
    }
    return meanMs === undefined || held * meanMs > BACKLOG_MS * cores();
  }

  /** Once the queue is full, only a client with less than an equal part of it may join. */
  mayQueue(share: ClientShare, limit: number): boolean {
    return this.waiting < limit || share.waiters.size < limit / (this.queued.size + 1);
  }

  enqueue(share: ClientShare, waiter: Waiter): void {
    this.waiting++;
    share.waiters.add(waiter);
    this.queued.add(share);
    this.ticker ??= this.clock.after(OFFER_EVERY_MS, () => this.tick());
  }

  dequeue(share: ClientShare, waiter: Waiter): void {
    if (!share.waiters.delete(waiter)) return;
    this.waiting--;
    if (share.waiters.size === 0) this.queued.delete(share);
  }

  /** The clients that hold or wait for a slot now. */
  byClient(): ClientSlots[] {
    return [...this.shares.values()]
      .filter(({ key, held, waiters }) => key !== '' && held + waiters.size > 0)
      .map(({ key, priority, held, waiters }) => ({
        client: key,
        priority,
        inFlight: held,
        waiting: waiters.size,
      }));
  }

  private noteLight(share: ClientShare, at: number): void {
    const [last] = this.light;
    if (last?.share === share) last.at = at;
    else this.light = last ? [{ share, at }, last] : [{ share, at }];
  }

  private tick(): void {
    while (this.offer());
    const { clock, waiting } = this;
    this.ticker = waiting > 0 ? clock.after(OFFER_EVERY_MS, () => this.tick()) : undefined;
  }

  /** True if a waiter left the queue. */
  private offer(): boolean {
    // A request that fails as it is sent frees its slot from inside an offer.
    if (this.isOffering) return false;
    this.isOffering = true;
    const isTaken = this.offerInTurn();
    this.isOffering = false;
    return isTaken;
  }

  private offerInTurn(): boolean {
    const asked = new Set<ClientShare>();
    let offers = 0;
    while (offers < MAX_OFFERS) {
      let next: ClientShare | undefined;
      for (const share of this.queued) {
        if (!asked.has(share) && (!next || goesBefore(share, next))) next = share;
      }
      if (!next) return false;
      asked.add(next);
      const last = offers + MAX_OFFERS_TO_A_CLIENT;
      for (const waiter of next.waiters) {
        if (!waiter.offer()) {
          if (++offers === last) break;
          continue;
        }
        // It goes to the back, so that clients who hold equally many take turns.
        if (this.queued.delete(next)) this.queued.add(next);
        return true;
      }
    }
    return false;
  }
}

function goesBefore(a: ClientShare, b: ClientShare): boolean {
  return a.priority === b.priority ? a.held < b.held : a.priority > b.priority;
}
