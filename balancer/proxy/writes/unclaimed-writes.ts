import { repeat, type Clock, type Timer } from '../../../src/clock.js';
import type { RecordEvent } from '../../../src/events.js';
import type { WriteJournal } from './journal.js';
import { TrackedWrite } from './tracked-write.js';

/** Long enough for a fleet that starts with the balancer to name its side chains. */
const PATIENCE_MS = 300_000;
const REVIEW_MS = 10_000;

/**
 * The writes that no pool is following: those read from the journal at a start, and those whose
 * pool or ledger has gone. One that no pool claims in time is reported, since it may be lost.
 */
export class UnclaimedWrites {
  /** Told the pool of each write that is reported. */
  readonly onLost = new Set<(pool: string) => void>();
  /** By `pool/ledger`. */
  private readonly waiting = new Map<string, Set<TrackedWrite>>();
  private readonly reviews: Timer;

  constructor(
    private readonly journal: WriteJournal,
    private readonly clock: Clock,
    private readonly record: RecordEvent,
  ) {
    this.add(journal.entries.map((entry) => new TrackedWrite(entry)));
    this.reviews = repeat(clock, REVIEW_MS, () => this.review());
  }

  get all(): TrackedWrite[] {
    return [...this.waiting.values()].flatMap((writes) => [...writes]);
  }

  add(writes: readonly TrackedWrite[]): void {
    for (const write of writes) {
      const key = `${write.entry.pool}/${write.entry.ledger}`;
      this.waiting.set(key, (this.waiting.get(key) ?? new Set()).add(write));
      write.pendingSince = this.clock.now();
    }
  }

  claim(pool: string, ledger: string): Iterable<TrackedWrite> | undefined {
    const writes = this.waiting.get(`${pool}/${ledger}`);
    this.waiting.delete(`${pool}/${ledger}`);
    return writes;
  }

  stop(): void {
    this.reviews.cancel();
  }

  private review(): void {
    const { journal, clock } = this;
    for (const writes of this.waiting.values()) {
      for (const write of writes) {
        if (write.hasExpired(clock.wall())) {
          writes.delete(write);
          journal.remove(write.entry);
        } else if (!write.isLost && clock.now() - write.pendingSince > PATIENCE_MS) {
          write.lose('its ledger is not served, so it cannot be looked up', this.record);
          void journal.save(write.entry);
          for (const listener of this.onLost) listener(write.entry.pool);
        }
      }
    }
  }
}
